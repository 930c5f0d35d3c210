// select, transpose and complex.

#include "pipeline/pipeline_file.hpp"
#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

std::string select_table(const std::string& index) { return text("[[stage]]\ntype = 'select'\nindex = '{}'\n", index); }

class Rearranging : public StageTest {
 protected:
  /// `element` gives the result's value at each position.
  void expect(const std::string& toml, const Shape& shape, bool complex,
              const std::function<Number(const Shape&)>& element) {
    Array expected{{shape, {input_.spec.dtype.scalar, complex}}};
    for_each_position(whole(shape), [&](const Shape& at) { expected.values.push_back(element(at)); });
    for (const Array& result : run_however_cut(toml, input_)) EXPECT_TRUE(matches(result, expected)) << toml;
  }

  Array input_;
};

TEST_P(Rearranging, SelectsAndTransposesElementsOfEverySize) {
  for (const DType dtype : {DType{Scalar::int16}, kFloat32, kComplex64, kComplex128}) {
    input_ = Array::random({{4, 9, 70}, is_working(dtype.scalar) ? dtype : kFloat32}, random_);
    input_.spec.dtype = dtype;
    for (Number& value : input_.values) value = {std::round(100 * value.real()), std::round(100 * value.imag())};
    expect(select_table("[..., 1:8:3, :]"), {4, 3, 70}, dtype.complex,
           [&](const Shape& at) { return input_.at({at[0], 1 + 3 * at[1], at[2]}); });
    expect(select_table("-1, ::-2"), {5, 70}, dtype.complex,
           [&](const Shape& at) { return input_.at({3, 8 - 2 * at[0], at[1]}); });
    expect(select_table("[1:, ..., -3:0:-1]"), {3, 9, 67}, dtype.complex,
           [&](const Shape& at) { return input_.at({at[0] + 1, at[1], 67 - at[2]}); });
    expect(select_table("[2, 3, 4]"), {}, dtype.complex, [&](const Shape&) { return input_.at({2, 3, 4}); });
    expect("[[stage]]\ntype = 'transpose'", {4, 70, 9}, dtype.complex,
           [&](const Shape& at) { return input_.at({at[0], at[2], at[1]}); });
    expect("[[stage]]\ntype = 'transpose'\norder = 0", {9, 70, 4}, dtype.complex,
           [&](const Shape& at) { return input_.at({at[2], at[0], at[1]}); });
  }
}

TEST_P(Rearranging, TransposesInTilesThatDoNotDivideTheAxes) {
  for (const DType dtype : {DType{Scalar::uint8}, DType{Scalar::int16}, kFloat32, kComplex64, kComplex128}) {
    input_ = {{{17, 67, 130}, dtype}};
    for (Index i = 0; i < input_.spec.elements(); ++i) input_.values.emplace_back(i % 251, dtype.complex ? i : 0);
    for (const Shape& order : {Shape{0, 2, 1}, Shape{2, 1, 0}, Shape{1, 2, 0}}) {
      Array expected{{{}, dtype}};
      for (const Index axis : order) expected.spec.shape.push_back(input_.spec.shape[axis]);
      Shape source(order.size());
      for_each_position(whole(expected.spec.shape), [&](const Shape& at) {
        for (std::size_t axis = 0; axis < order.size(); ++axis) source[order[axis]] = at[axis];
        expected.values.push_back(input_.at(source));
      });
      const std::string toml = "[[stage]]\ntype = 'transpose'\norder = " + format_position(order);
      EXPECT_TRUE(matches(run(toml, input_), expected)) << toml;
    }
  }
}

TEST_P(Rearranging, SelectsBytesAndWhatAnEarlierStageMade) {
  input_ = {{{2, 3}, {Scalar::uint8}}, {1, 2, 3, 4, 5, 255}};
  expect(select_table("[:, ::-2]"), {2, 2}, false, [&](const Shape& at) { return input_.at({at[0], 2 - 2 * at[1]}); });
  input_ = Array::random({{30, 12}, kComplex64}, random_);
  Array spectra = reference::fourier(input_, 1, -1);
  expect("[[stage]]\ntype = 'fft'\n" + select_table("[5:20:2, 3]"), {8}, true,
         [&](const Shape& at) { return spectra.at({5 + 2 * at[0], 3}); });
  expect("[[stage]]\ntype = 'fft'\n" + select_table("[7]"), {12}, true,
         [&](const Shape& at) { return spectra.at({7, at[0]}); });
}

TEST_P(Rearranging, ReadsNoMoreThanItSelects) {
  const Lowering lowering = lower(select_table("[70000, :, 10:20]"), {{100000, 1000, 1000}, kFloat32}, arrays_);
  const Pass pass = engine().plan(lowering.graph, {}).passes.at(0);
  EXPECT_EQ(pass.cover(pass.chunk(0)).arrays[0], (Region{{70000, 1}, {0, 1000}, {10, 10}}));
}

TEST_P(Rearranging, JoinsPartsFromAnyAxis) {
  for (const DType dtype : {kFloat32, kFloat64}) {
    input_ = Array::random({{2, 90, 2}, dtype}, random_);
    expect("[[stage]]\ntype = 'complex'", {2, 90}, true, [&](const Shape& at) {
      return Number(input_.at({at[0], at[1], 0}).real(), input_.at({at[0], at[1], 1}).real());
    });
    expect("[[stage]]\ntype = 'complex'\naxis = 0\nconjugate = true", {90, 2}, true, [&](const Shape& at) {
      return Number(input_.at({0, at[0], at[1]}).real(), -input_.at({1, at[0], at[1]}).real());
    });
  }
}

REFOCAL_ON_EACH_BACKEND(Rearranging);

TEST(Coordinates, FollowTheirAxesThroughTheStages) {
  const Axis time{"t", "s", {1, 2}};
  const Axis x{"x", "m", {5, 6, 7}};
  const auto after = [&](const std::string& keys) {
    NoArrays no_arrays;
    return Pipeline(parse_document("[[stage]]\n" + keys, {}))
        .lower({{2, 3}, kFloat32}, no_arrays, {time, x})
        .result()
        .axes;
  };
  using Axes = std::vector<Axis>;
  EXPECT_EQ(after("type = 'rescale'"), (Axes{time, x}));
  EXPECT_EQ(after("type = 'transpose'"), (Axes{x, time}));
  EXPECT_EQ(after("type = 'select'\nindex = '0, ::-2'"), (Axes{{"x", "m", {7, 5}}}));
  EXPECT_EQ(after("type = 'reduce'\nop = 'sum'\naxes = 1"), (Axes{time}));
  EXPECT_EQ(after("type = 'complex'\naxis = 0"), (Axes{x}));
  EXPECT_EQ(after("type = 'pad'\nwidth = [[1, 2]]"), (Axes{time, {"x", "m", {4, 5, 6, 7, 8, 9}}}));
  EXPECT_EQ(after("type = 'bin'\nfactor = [2]"), (Axes{time, {"x", "m", {5.5}}}));
  EXPECT_EQ(after("type = 'reshape'\nshape = [2, 1, 3]"), (Axes{time, {}, x}));
  EXPECT_EQ(after("type = 'reshape'\nshape = [3, 2]"), Axes(2));
  const Axes of_spectrum = after("type = 'fft'");
  EXPECT_EQ(of_spectrum.front(), time);
  EXPECT_EQ(of_spectrum.back().coordinates, (std::vector<double>{0, 1.0 / 3, -1.0 / 3}));
  EXPECT_EQ(after("type = 'convolve'\nkernel = [1, 1]\nshape = 'full'"), (Axes{time, {}}));
  EXPECT_EQ(after("type = 'map'\nexpr = 'x + b'\ninputs = { b = [[[1]], [[2]]] }"), (Axes{{}, time, x}));
  EXPECT_EQ(after("type = 'focus'\nmethod = 'angular-spectrum'\nwavelength = 1\nspacing = 1\ndistance = [8, 9]"),
            (Axes{{"distance", "m", {8, 9}}, {"y", "m", {0, 1}}, x}));
}

TEST(Coordinates, KeepTheirOriginInAnyUnitUnlessSpacingContradictsThem) {
  NoArrays no_arrays;
  const std::string toml =
      "[[stage]]\ntype = 'focus'\nmethod = 'angular-spectrum'\nwavelength = 1e-6\nspacing = 1e-3\ndistance = 1";
  const Lowering lowering = Pipeline(parse_document(toml, {}))
                                .lower({{2, 2}, kFloat32}, no_arrays, {{"v", "mm", {4, 5}}, {"u", "m", {4, 5}}});
  EXPECT_EQ(lowering.result().axes, (std::vector<Axis>{{"v", "m", {4e-3, 5e-3}}, {"x", "m", {0, 1e-3}}}));
  EXPECT_EQ(join(lowering.warnings), "spacing is 0.001 along x, but the input's coordinates there are 1 m apart");
}

TEST(RearrangingOptions, AreRefusedWithTheCause) {
  expect_refusals("type = 'select'", {{4, 8}, kFloat32},
                  {{"index = '[4]'", "index has 4, but that axis has 4 samples"},
                   {"index = '[:, 9:]'", "selects nothing of an axis of 8 samples"},
                   {"index = '[0, 0, 0]'", "3 subscripts, but its input is 4 x 8"},
                   {"index = '[::0]'", "a step of 0"},
                   {"index = '[1.5]'", "must be like"},
                   {"index = '[..., ...]'", "must be like"},
                   {"index = '[:99999999999999999999]'", "must be like"},
                   {"index = [0, 1]", "text in quotes"}});
  expect_refusals("type = 'complex'", {{4, 8}, kFloat32}, {{"", "must have length 2, but has 8 in 4 x 8"}});
  NoArrays no_arrays;
  const Lowering clipped = lower(select_table("[:, 2:99]"), {{4, 8}, kFloat32}, no_arrays);
  EXPECT_EQ(clipped.result().spec.shape, (Shape{4, 6}));
  EXPECT_TRUE(mentions(join(clipped.warnings), "cut short"));
}

}  // namespace
}  // namespace refocal::test
