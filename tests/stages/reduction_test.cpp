// reduce, demean and rescale.

#include "tests/stages/stage_fixture.hpp"

namespace refocal::test {
namespace {

/// Calls `visit` with each element's offset, and the offset of the group that it is in when `axes` are dropped.
Shape for_each_member(const Shape& shape, const Shape& axes, const std::function<void(Index, Index)>& visit) {
  Shape kept;
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    if (!contains(axes, axis)) kept.push_back(axis);
  }
  Index element = 0;
  for_each_position(whole(shape), [&](const Shape& at) {
    Index group = 0;
    for (const Index axis : kept) group = group * shape[axis] + at[axis];
    visit(element++, group);
  });
  for (Index& axis : kept) axis = shape[axis];
  return kept;
}

Array reduced(const Array& input, const std::string& op, const Shape& axes) {
  std::vector<Number> totals;
  const Shape shape = for_each_member(input.spec.shape, axes, [&](Index element, Index group) {
    const Number value = input.values[element];
    if (group == std::ssize(totals)) return totals.push_back(value);
    Number& total = totals[group];
    if (op == "sum" || op == "mean") total += value;
    if ((op == "max" && value.real() > total.real()) || (op == "min" && value.real() < total.real())) total = value;
  });
  const double members = static_cast<double>(input.values.size()) / static_cast<double>(totals.size());
  for (Number& total : totals) total /= op == "mean" ? members : 1;
  return {{shape, input.spec.dtype}, totals};
}

std::string reduce_table(const std::string& op, const Shape& axes) {
  return text("[[stage]]\ntype = 'reduce'\nop = '{}'\naxes = {}\n", op, format_position(axes));
}

using Reductions = StageTest;

TEST_P(Reductions, ReduceAndDemeanAlongAnyAxesOfAnyType) {
  for (int trial = 0; trial < 24; ++trial) {
    const Array input = Array::random(
        {{random_.between(1, 4), random_.between(2, 20), 3, random_.between(1, 9)}, random_.pick(kWorkingTypes)},
        random_);
    const std::vector<std::size_t> order = random_.permutation(4);
    const Shape axes(order.begin(), order.begin() + random_.between(1, 4));
    const std::string op =
        std::array{"sum", "mean", "max", "min"}.at(random_.between(0, input.spec.dtype.complex ? 1 : 3));
    for (const Array& result : run_however_cut(reduce_table(op, axes), input)) {
      EXPECT_TRUE(matches(result, reduced(input, op, axes))) << reduce_table(op, axes);
    }
    Array level = input;
    const Array means = reduced(input, "mean", axes);
    for_each_member(input.spec.shape, axes,
                    [&](Index element, Index group) { level.values[element] -= means.values[group]; });
    for (const Array& result : run_however_cut("[[stage]]\ntype = 'demean'\naxes = " + format_position(axes), input)) {
      EXPECT_TRUE(matches(result, level)) << format_position(axes);
    }
  }
}

TEST_P(Reductions, ReduceLongAxesInSlices) {
  for (const Shape& shape : {Shape{3, 20001}, Shape{20001, 3}, Shape{200, 300}}) {
    const Array input = Array::random({shape, kFloat32}, random_);
    for (const Shape& axes : {Shape{0}, Shape{1}}) {
      for (const char* op : {"sum", "min"})
        EXPECT_TRUE(matches(run(reduce_table(op, axes), input), reduced(input, op, axes)));
    }
  }
}

TEST_P(Reductions, ReduceManyGroupsOfUnevenLength) {
  for (const auto& [shape, axes] : {std::pair{Shape{8200, 301}, Shape{1}}, std::pair{Shape{3, 19, 1100}, Shape{1}},
                                    std::pair{Shape{5, 40, 7, 3}, Shape{0, 2}}}) {
    const Array input = Array::random({shape, kFloat32}, random_);
    for (const char* op : {"mean", "max"})
      EXPECT_TRUE(matches(run(reduce_table(op, axes), input), reduced(input, op, axes))) << format_shape(shape);
  }
}

TEST_P(Reductions, SumsLoseNothingOverThousandsOfChunks) {
  const Array tenths{{{200000}, kFloat32}, std::vector<Number>(200000, 0.1F)};
  EXPECT_NEAR(run(reduce_table("sum", {0}), tenths, {.chunk_bytes = 256}).values[0].real(), 200000 * double{0.1F},
              0.002);
  EXPECT_GT(plan_.chunks(), 3000);
}

TEST_P(Reductions, PropagateNaN) {
  Array input = Array::random({{2, 300}, kFloat32}, random_);
  input.at({1, 170}) = std::nan("");
  for (const char* op : {"sum", "max", "min"}) {
    for (const Array& result : run_however_cut(reduce_table(op, {1}), input)) {
      EXPECT_TRUE(is_finite(result.values[0]) && std::isnan(result.values[1].real())) << op;
    }
  }
}

TEST_P(Reductions, EndAPassRatherThanMakeOneChunkOfEverything) {
  const Array input = Array::random({{400, 8, 8}, kComplex64}, random_);
  const std::string transform = "[[stage]]\ntype = 'fft'\naxes = [1, 2]\n";
  for (const std::string& toml :
       {transform + reduce_table("mean", {0}) + "[[stage]]\ntype = 'map'\nexpr = 'abs(x)'",
        transform + "[[stage]]\ntype = 'rescale'\nper = 'all'", transform + "[[stage]]\ntype = 'demean'\naxes = 0"}) {
    const Array at_once = run(toml, input);
    EXPECT_EQ(plan_.passes.size(), 1U);
    EXPECT_TRUE(matches(run(toml, input, {.chunk_bytes = 8 * kKiB}), at_once));
    EXPECT_EQ(plan_.passes.size(), 2U);
    EXPECT_EQ(plan_.passes[0].chunks, 25);
  }
}

TEST_P(Reductions, RescaleMapsEachRangeToItsEnds) {
  constexpr double kInf = std::numeric_limits<double>::infinity();
  const Array real{{{3, 1, 4}, kFloat32}, {-2, 0, 1, 2, 10, 100, kInf, std::nan(""), 7, 7, 7, 7}};
  const auto rescaled = [&](const std::string& keys, const Array& input) {
    return run("[[stage]]\ntype = 'rescale'\n" + keys, input);
  };
  EXPECT_TRUE(matches(rescaled("", real), {real.spec, {0, 0.5, 0.75, 1, 0, 1, 1, std::nan(""), 0, 0, 0, 0}}));
  const auto values = [&](const std::string& keys) { return rescaled(keys, real).values; };
  using Values = std::vector<Number>;
  EXPECT_EQ(values("to = 'uint8'\nper = 'all'"), (Values{0, 5, 8, 10, 30, 255, 255, 0, 23, 23, 23, 23}));
  EXPECT_EQ(values("to = 'int8'\nrange = [0, 5]"),
            (Values{-128, -128, -77, -26, 127, 127, 127, 0, 127, 127, 127, 127}));
  EXPECT_EQ(values("to = 'uint8'\naxes = 0"), (Values{0, 0, 0, 0, 255, 255, 255, 0, 191, 18, 255, 255}));
  const Array complex{{{4}, kComplex128}, {{6, 8}, {0, -1}, 0.001, 0}};
  EXPECT_TRUE(matches(rescaled("db = 40", complex), {{{4}, kFloat64}, {1, 0.5, 0, 0}}));
  EXPECT_TRUE(matches(rescaled("db = 80\nrange = [0, 100]", complex), {{{4}, kFloat64}, {0.75, 0.5, 0, 0}}));
  EXPECT_EQ(rescaled("to = 'uint16'", complex).spec.dtype, DType{Scalar::uint16});
}

REFOCAL_ON_EACH_BACKEND(Reductions);

TEST(ReductionOptions, AreRefusedWithTheCause) {
  expect_refusals("", {{0, 8}, kComplex64},
                  {{"type = 'reduce'\nop = 'max'\naxes = 1", "max needs real input, not complex64"},
                   {"type = 'reduce'\nop = 'sum'\naxes = 0", "an empty axis of 0 x 8"},
                   {"type = 'demean'\naxes = 2", "from -2 to 1, not 2"},
                   {"type = 'rescale'\nrange = [1, 1]", "low below high, not [1, 1]"},
                   {"type = 'rescale'\nrange = [-50, 0]\ndb = 50", "the input's own units"},
                   {"type = 'rescale'\nper = 'all'\naxes = 0", "no meaning"}});
}

}  // namespace
}  // namespace refocal::test
