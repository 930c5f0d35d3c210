#include <atomic>

#include "tests/stages/stage_fixture.hpp"

namespace refocal::test {
namespace {

/// Differs between indices that agree in their low 32 bits.
std::uint8_t sample_at(Index index) { return static_cast<std::uint8_t>(index + 37 * (index >> 31)); }

class GeneratedSignal final : public Source {
 public:
  explicit GeneratedSignal(Index length) : Source({{length}, {Scalar::uint8}}) {}

  void read(const Region& part, const Block& into, Executor& /*executor*/) override {
    std::uint8_t* const samples = into.as<std::uint8_t>() + offset_in(part, into.region);
    const auto [begin, size] = part[0];
    for (Index i = 0; i < size; ++i) samples[i] = sample_at(begin + i);
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }
};

/// Checks the full convolution with [1 2] at both ends of each chunk, and at a spread of places between.
class CheckingSink final : public Sink {
 public:
  using Sink::Sink;

  void write(const ConstBlock& block, Executor& /*executor*/) override {
    const auto [begin, size] = block.region[0];
    const auto input = [&](Index index) { return index >= 0 && index < spec().shape[0] - 1 ? sample_at(index) : 0; };
    for (Index i = 0; i < size; i += i < 9 || size - i < 2000 ? 1 : 997) {
      if (block.as<float>()[i] != static_cast<float>(input(begin + i) + 2 * input(begin + i - 1))) ++wrong;
    }
    written += size;
  }

  std::atomic<Index> wrong = 0;
  std::atomic<Index> written = 0;
};

using Scale = StageTest;

TEST_P(Scale, ReachesPastTwoToThe32Elements) {
  GeneratedSignal source((Index{1} << 32) + 12345);
  const Lowering lowering =
      lower("[[stage]]\ntype = 'convolve'\nkernel = [1, 2]\nshape = 'full'", source.spec(), arrays_);
  CheckingSink sink(lowering.result().spec);
  engine().prepare(lowering.graph, {}).run(source, sink);
  EXPECT_EQ(sink.written, source.spec().elements() + 1);
  EXPECT_EQ(sink.wrong, 0);
}

TEST_P(Scale, TakesMoreThan65535AlongAnyAxis) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Shape shape{2, 2, 2};
    shape[axis] = 70'000;
    const Array input = Array::random({shape, kFloat32}, random_);
    const reference::Convolution options{Array::random({{2, 3}, kFloat32}, random_)};
    for (const char* method : {"direct", "fft"}) {
      EXPECT_TRUE(matches(run(convolve_table(options, method, arrays_), input), reference::convolve(input, options)))
          << axis << method;
    }
  }
  const Array frames = Array::random({{70'000, 2, 3}, kFloat32}, random_);
  const reference::AngularSpectrum options{5e-7, 1e-6, 1e-6, {1e-5}, false, "zero"};
  EXPECT_TRUE(matches(run(focus_table(options), frames), reference::focus(frames, options)));
}

TEST_P(Scale, StagesLargeChunksWithHalosAndStrides) {
  // Frames, rows with a halo, and parts of rows.
  for (const Shape& shape : {Shape{19, 400, 700}, Shape{5000, 1001}, Shape{3, 2'000'003}}) {
    const Array input = Array::random({shape, kFloat64}, random_);
    const std::string table = convolve_table({Array::random({{3, 2}, kFloat64}, random_)}, "direct", arrays_);
    const Array on_one_stream = run(table, input, {.streams = 1});
    EXPECT_TRUE(run(table, input, {.streams = 5, .chunk_bytes = 5 * kMiB}).values == on_one_stream.values);
    EXPECT_EQ(plan_.streams(), 5);
  }
}

REFOCAL_ON_EACH_BACKEND(Scale);

}  // namespace
}  // namespace refocal::test
