#include "engine/backends/cpu/fft.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/reference.hpp"

namespace refocal::test {
namespace {

class Devices : public OnEachBackend {
 protected:
  Array transform(const FftLayout& layout, const Array& input, const ArraySpec& result) {
    Device& device = engine().device();
    const Buffer from = device.upload(input.bytes());
    const Buffer to = device.allocate(result.bytes());
    const Buffer work = device.allocate(layout.work_bytes());
    run([&](Stream& stream) {
      stream.transform(layout, from.data(), to.data(), {work.data(), static_cast<std::size_t>(work.bytes())});
    });
    return download(result, to);
  }

  void run(const std::function<void(Stream&)>& enqueue) {
    const auto event = engine().device().make_event();
    const auto stream = engine().device().make_stream();
    enqueue(*stream);
    stream->record(*event);
    event->wait();
  }

  Array download(const ArraySpec& spec, const Buffer& buffer) {
    std::vector<std::byte> bytes(spec.bytes());
    engine().device().copy_now(buffer.data(), bytes.data(), spec.bytes());
    return Array::from_bytes(spec, bytes.data());
  }

  Random random_{1};
};

TEST_P(Devices, TransformAnySizeAlongOneToThreeAxesWithinTheWorkArea) {
  const std::vector<FftLayout> layouts{{.outer = 3, .sizes = {2}},
                                       {.outer = 5, .sizes = {1009}},
                                       {.outer = 2, .sizes = {131}, .inner = 19},
                                       {.outer = 3, .sizes = {51, 6}},
                                       {.sizes = {257, 139}},
                                       {.sizes = {4099}},
                                       {.sizes = {12, 7}, .inner = 3},
                                       {.outer = 2, .sizes = {5, 11, 8}}};
  for (FftLayout layout : layouts) {
    for (const DType dtype : {kComplex64, kComplex128}) {
      Shape shape{layout.outer};
      shape.insert(shape.end(), layout.sizes.begin(), layout.sizes.end());
      shape.push_back(layout.inner);
      layout.precision = dtype.scalar;
      layout.kind = random_.coin() ? FftKind::forward : FftKind::inverse;
      const Array input = Array::random({shape, dtype}, random_);
      Array expected = input;
      for (std::size_t axis = 1; axis + 1 < shape.size(); ++axis) {
        expected = reference::fourier(expected, axis, layout.kind == FftKind::forward ? -1 : 1);
      }
      EXPECT_LE(relative_error(transform(layout, input, input.spec), expected), tolerance(dtype))
          << input.spec.describe();
    }
  }
}

TEST_P(Devices, TransformLargeAwkwardSizesThereAndBack) {
  for (const Shape& sizes :
       {Shape{65537}, Shape{131101}, Shape{117649}, Shape{1021, 263}, Shape{3, 32771}, Shape{32771, 3}}) {
    const Array input = Array::random({sizes, kComplex64}, random_);
    Array back = transform({.kind = FftKind::inverse, .sizes = sizes}, transform({.sizes = sizes}, input, input.spec),
                           input.spec);
    for (Number& value : back.values) value /= static_cast<double>(input.values.size());
    EXPECT_LE(relative_error(back, input), 1e-5) << format_shape(sizes);
  }
}

TEST_P(Devices, TransformRealArraysThereAndBack) {
  const Array input = Array::random({{3, 5, 12}, kFloat64}, random_);
  Array spectrum = transform({FftKind::real_to_complex, Scalar::float64, 3, {5, 12}}, input, {{3, 5, 7}, kComplex128});
  EXPECT_LE(
      std::abs(spectrum.at({2, 3, 6}) - reference::fourier(reference::fourier(input, 1, -1), 2, -1).at({2, 3, 6})),
      1e-12);
  for (Number& value : spectrum.values) value /= 60;
  EXPECT_LE(
      relative_error(transform({FftKind::complex_to_real, Scalar::float64, 3, {5, 12}}, spectrum, input.spec), input),
      1e-14);
}

TEST_P(Devices, CopyABoxOutOfPinnedMemory) {
  Array input = Array::random({{4, 6, 9}, kFloat32}, random_);
  const Buffer pinned = engine().device().allocate_pinned(input.spec.bytes());
  std::ranges::copy(input.bytes(), pinned.data());
  const Region box{{1, 3}, {2, 3}, {4, 5}};
  Array expected{{shape_of(box), kFloat32}};
  for_each_position(box, [&](const Shape& position) { expected.values.push_back(input.at(position)); });
  const Buffer target = engine().device().allocate(expected.spec.bytes());
  run([&](Stream& stream) { stream.copy(Runs(box, whole(input.spec.shape), box, 4), pinned.data(), target.data()); });
  EXPECT_EQ(download(expected.spec, target).values, expected.values);
}

TEST_P(Devices, NameTheSizeOfAFailedAllocation) {
  EXPECT_TRUE(
      fails_with<RunError>("cannot allocate 1PiB", [&] { std::ignore = engine().device().allocate(Index{1} << 50); }));
}

REFOCAL_ON_EACH_BACKEND(Devices);

/// Runs a plan for vectors of one size on the calling thread.
Array transform_on_cpu(const FftLayout& layout, int vector_bytes, const Array& input, const ArraySpec& result) {
  std::vector<std::byte> from = input.bytes();
  std::vector<std::byte> to(result.bytes());
  std::vector<std::byte> work(layout.work_bytes());
  CallingThread thread;
  cpu::make_fft(layout, vector_bytes)->run(layout, from.data(), to.data(), work, thread);
  return Array::from_bytes(result, to.data());
}

/// The error of a few bins of each line along the middle axis, in units of a typical bin.
double error_of_some_bins(const Array& input, Array spectrum) {
  const Shape& shape = input.spec.shape;
  const Index size = shape[1];
  const Index bins = spectrum.spec.shape[1];
  double worst = 0;
  for (const Index bin : {Index{0}, bins / 7, bins / 2, bins - 1}) {
    std::vector<Number> sums(shape[0] * shape[2]);
    for (Index sample = 0; sample < size; ++sample) {
      const Number root = std::polar(1.0, -2 * std::numbers::pi * (bin * sample % size) / size);
      for (Index line = 0; line < std::ssize(sums); ++line)
        sums[line] += root * input.values[(line / shape[2] * size + sample) * shape[2] + line % shape[2]];
    }
    for (Index line = 0; line < std::ssize(sums); ++line) {
      const double error = std::abs(spectrum.at({line / shape[2], bin, line % shape[2]}) - sums[line]);
      if (!(error <= worst)) worst = error;
    }
  }
  return worst / std::sqrt(size);
}

TEST(CpuTransforms, AreRightWithEachAlgorithmAndSizeOfVector) {
  Random random(2);
  // Short rows and columns with lanes to spare; then four steps, and Bluestein's algorithm, each even and odd.
  const std::vector<Shape> shapes{{3, 1, 1},     {19, 2, 1},   {18, 45, 1},  {17, 226, 1},  {3, 20, 70}, {7, 9, 3},
                                  {2, 16800, 1}, {2, 9375, 3}, {1, 9375, 1}, {1, 16418, 1}, {2, 8209, 1}};
  for (const Shape& shape : shapes) {
    for (const DType dtype : {kComplex64, kComplex128, kFloat32, kFloat64}) {
      if (!dtype.complex && shape[2] > 1) continue;
      const Array input = Array::random({shape, dtype}, random);
      const FftLayout there{
          dtype.complex ? FftKind::forward : FftKind::real_to_complex, dtype.scalar, shape[0], {shape[1]}, shape[2]};
      FftLayout back = there;
      back.kind = dtype.complex ? FftKind::inverse : FftKind::complex_to_real;
      const ArraySpec bins{{shape[0], there.spectrum_sizes()[0], shape[2]}, {dtype.scalar, true}};
      const double limit = dtype.scalar == Scalar::float32 ? 2e-6 : 1e-13;
      for (int bytes = 16; bytes <= cpu::widest_fft_vectors(); bytes *= 2) {
        SCOPED_TRACE(input.spec.describe() + " with vectors of " + std::to_string(bytes));
        const Array spectrum = transform_on_cpu(there, bytes, input, bins);
        EXPECT_LE(error_of_some_bins(input, spectrum), limit);
        Array restored = transform_on_cpu(back, bytes, spectrum, input.spec);
        for (Number& value : restored.values) value /= static_cast<double>(shape[1]);
        EXPECT_LE(relative_error(restored, input), limit);
      }
    }
  }
}

TEST(CpuTransforms, RoundALineAlikeAloneAndAmongOthers) {
  Random random(3);
  for (const Index size : {60, 9000}) {
    Array columns = Array::random({{size, 19}, kComplex64}, random);
    Array together = transform_on_cpu({.sizes = {size}, .inner = 19}, cpu::widest_fft_vectors(), columns, columns.spec);
    Array line{{{size}, kComplex64}};
    Array expected = line;
    for (Index sample = 0; sample < size; ++sample) {
      line.values.push_back(columns.at({sample, 17}));
      expected.values.push_back(together.at({sample, 17}));
    }
    EXPECT_EQ(transform_on_cpu({.sizes = {size}}, cpu::widest_fft_vectors(), line, line.spec).values, expected.values);
  }
}

TEST(Engine, RefusesAGpuThatIsNotThere) {
  EXPECT_TRUE(fails_with("cannot use cuda:99", [] { const Engine engine({.device = {Backend::cuda, {99}}}); }));
}

TEST(Engine, SaysWhyItFellBackToTheCpu) {
  const Engine engine({});
  EXPECT_EQ(engine.why_no_gpu().empty(), engine.device().backend() == Backend::cuda);
}

}  // namespace
}  // namespace refocal::test
