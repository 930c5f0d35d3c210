// The steps that pad, transform and crop, at sizes for which a GPU fuses them and at some for which it does not.

#include "ops/fft/framed_transform.hpp"
#include "ops/fft/line_map.hpp"
#include "tests/stages/stage_fixture.hpp"

namespace refocal::test {
namespace {

const Shape kSizes{16, 32, 48, 64, 16 * 5 * 7, 16 * 9 * 8, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 16 * 11, 30};

class Transforms : public StageTest {
 protected:
  /// Against the stage `fft`, which other tests hold to the definition.
  Array plain(const Array& input, Index axis, bool inverse) {
    Array result = run(text("[[stage]]\ntype = 'fft'\naxes = {}\ninverse = {}", axis, inverse), input);
    for (Number& value : result.values) value *= static_cast<double>(inverse ? input.spec.shape[axis] : 1);
    return result;
  }

  Array run_step(const std::shared_ptr<const Step>& step, const Array& input) {
    Lowering lowering;
    Graph& graph = lowering.graph;
    graph.outputs = {graph.apply(step, graph.add_input(input.spec))};
    lowering.outputs = {{.spec = graph.arrays.back()}};
    return run(engine(), lowering, input, {});
  }
};

TEST_P(Transforms, PadAndCropAMiddleAxis) {
  for (const Index size : kSizes) {
    const bool inverse = random_.coin();
    const Index inner = size > 100 ? 5 : 37;
    Array input = Array::random({{2, random_.between(size / 3, size), inner}, kComplex64}, random_);
    Array padded{{{2, size, inner}, kComplex64}, std::vector<Number>(2 * size * inner)};
    for (Index i = 0, half = input.spec.elements() / 2; i < 2 * half; ++i)
      padded.values[i / half * size * inner + i % half] = input.values[i];
    const Index outputs = random_.between(1, size);
    Array expected = plain(padded, 1, inverse);
    for (const Index end : {2 * size, size}) {
      expected.values.erase(expected.values.begin() + (end - size + outputs) * inner,
                            expected.values.begin() + end * inner);
    }
    expected.spec.shape[1] = outputs;
    const FftKind kind = inverse ? FftKind::inverse : FftKind::forward;
    EXPECT_TRUE(matches(run_step(make_framed_transform(input.spec, 1, kind, size, outputs), input), expected)) << size;
  }
}

TEST_P(Transforms, PickBeforeAndAfter) {
  const auto random_gathers = [&](Index count, Index sources) {
    std::vector<Gather> gathers(count);
    for (Gather& gather : gathers) gather = {random_.between(-1, sources - 1), {random_.normal(), random_.normal()}};
    return gathers;
  };
  const auto gathered = [](const Array& lines, const std::vector<Gather>& gathers) {
    Array result{{{lines.spec.shape[0], std::ssize(gathers)}, kComplex64}};
    for (Index first = 0; first < lines.spec.elements(); first += lines.spec.shape[1]) {
      for (const auto& [source, gain] : gathers)
        result.values.push_back(source == kNowhere ? 0 : gain * lines.values[first + source]);
    }
    return result;
  };
  const auto section = [](const std::vector<Gather>& gathers, std::optional<FftKind> then) {
    return LineMap::Section{std::ssize(gathers), [=](std::span<Gather> to) { std::ranges::copy(gathers, to.begin()); },
                            then};
  };
  const auto expect_definition = [&](Index size, bool stays_real) {
    const bool inverse = !stays_real && random_.coin();
    const Array input =
        Array::random({{size > 100 ? 3 : 70, 50}, stays_real || random_.coin() ? kFloat32 : kComplex64}, random_);
    std::vector<Gather> before = random_gathers(size, 50);
    for (Gather& gather : before) gather.gain.imag(stays_real ? 0 : gather.gain.imag());
    const std::vector<Gather> after = random_gathers(random_.between(1, size + 9), size);
    const Array spectra = plain(gathered(input, before), 1, inverse);
    LineMap map{input.spec.dtype, {section(before, inverse ? FftKind::inverse : FftKind::forward)}};
    EXPECT_TRUE(matches(run_step(make_line_step("", input.spec, {map}), input), spectra)) << size;
    map.sections.push_back(section(after, std::nullopt));
    EXPECT_TRUE(matches(run_step(make_line_step("", input.spec, {map}), input), gathered(spectra, after))) << size;
    if (size < input.spec.shape[1]) return;  // `before` would reach past a spectrum.
    map.sections.insert(map.sections.begin() + 1, section(before, FftKind::inverse));
    const Array twice = gathered(plain(gathered(spectra, before), 1, true), after);
    EXPECT_TRUE(matches(run_step(make_line_step("", input.spec, {map}), input), twice)) << size;
  };
  for (const Index size : kSizes) {
    expect_definition(size, false);
    expect_definition(size, true);
  }
}

REFOCAL_ON_EACH_BACKEND(Transforms);

}  // namespace
}  // namespace refocal::test
