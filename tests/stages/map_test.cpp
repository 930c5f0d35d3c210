#include <numbers>

#include "pipeline/options/expression_tokens.hpp"
#include "pipeline/pipeline_file.hpp"
#include "stages/map/counters.hpp"
#include "stages/map/parser.hpp"
#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

using Values = std::vector<Number>;

std::string map_table(const std::string& expression, const std::string& inputs = "") {
  return text("[[stage]]\ntype = 'map'\nexpr = '{}'\ninputs = {{ {} }}\n", expression, inputs);
}

std::string repeated(const std::string& piece, std::size_t count) { return join({count, piece}, ""); }

struct Formula {
  const char* expression;
  Number (*value)(Number x, Number b);
  /// Whether the result is real even for complex arguments.
  bool real = false;
};

const std::vector<Formula> kFormulas{
    {"x .* (b + 1).^2", [](Number x, Number b) { return x * (b + 1.0) * (b + 1.0); }},
    {"-x.^2 - b - 1", [](Number x, Number b) { return -(x * x) - b - 1.0; }},
    {"x ./ (9 + b) / 2 * 3 + 4 \\ b", [](Number x, Number b) { return x / (9.0 + b) * 1.5 + b / 4.0; }},
    {"2.^x.^3 .* conj(b)", [](Number x, Number b) { return std::pow(2.0, 3.0 * x) * std::conj(b); }},
    {"exp(x) + sin(b) .* cos(pi * x)",
     [](Number x, Number b) { return std::exp(x) + std::sin(b) * std::cos(std::numbers::pi * x); }},
    {"sqrt(x + 9) + log(b + 9) - log10(x + 9)",
     [](Number x, Number b) { return std::sqrt(x + 9.0) + std::log(b + 9.0) - std::log10(x + 9.0); }},
    {"abs(x) .* angle(b) + real(x) - imag(b)",
     [](Number x, Number b) { return Number(std::abs(x) * std::arg(b) + x.real() - b.imag()); }, true},
    {"max(real(x), 0) + min(abs(b), .5)",
     [](Number x, Number b) { return Number(std::max(x.real(), 0.0) + std::min(std::abs(b), 0.5)); }, true},
    {"x > 0 | x <= b & ~(b == 0)",
     [](Number x, Number b) { return Number(x.real() > 0 || (x.real() <= b.real() && b != 0.0) ? 1 : 0); }, true}};

class Map : public StageTest {};

TEST_P(Map, FollowsMatlabsPrecedenceInEveryType) {
  for (const DType dtype : kWorkingTypes) {
    const Array x = Array::random({{3, 5, 301}, dtype}, random_);
    const Array b = Array::random(x.spec, random_);
    for (const auto& [expression, value, real] : kFormulas) {
      Array expected{{x.spec.shape, {dtype.scalar, dtype.complex && !real}}};
      std::ranges::transform(x.values, b.values, std::back_inserter(expected.values), value);
      const std::string table = map_table(expression, "b = " + arrays_.add(b));
      EXPECT_TRUE(matches(run(table, x, {.chunk_bytes = 4 * kKiB}), expected)) << expression;
    }
  }
}

TEST_P(Map, BroadcastsAndKnowsItsPlaceWhateverTheChunks) {
  for (int trial = 0; trial < 40; ++trial) {
    const Shape joint{random_.between(1, 4), random_.between(1, 6), random_.between(1, 40)};
    const auto operand = [&] {
      Shape shape(joint.begin() + random_.between(0, 2), joint.end());
      for (Index& extent : shape) extent = random_.coin() ? extent : 1;
      return Array::random({shape, kFloat64}, random_);
    };
    const auto at = [](Array array, Shape position) {
      position.erase(position.begin(), position.end() - std::ssize(array.spec.shape));
      for (std::size_t axis = 0; axis < position.size(); ++axis) position[axis] %= array.spec.shape[axis];
      return array.at(position);
    };
    const Array x = operand();
    const Array b = operand();
    const Array c = Array::random({joint, kFloat64}, random_);
    Array expected = c;
    for_each_position(whole(joint), [&](const Shape& position) {
      expected.at(position) += at(x, position) * at(b, position) + static_cast<double>(position[0] - 2 * position[2]);
    });
    const std::string table =
        map_table("x .* b + c + index(0) - 2 * index(-1)", text("b = {}, c = {}", arrays_.add(b), arrays_.add(c)));
    EXPECT_TRUE(matches(run(table, x, {.chunk_bytes = random_.between(8, 800)}), expected)) << "trial " << trial;
  }
}

TEST_P(Map, SharesWhatFramesHaveInCommonAndCountsItForEach) {
  const Array x = Array::random({{19, 2, 2500}, kFloat32}, random_);
  Array b = Array::random({{2500}, kFloat32}, random_);
  const std::string shared = arrays_.add(b);
  const Index negative = std::ranges::count_if(b.values, [](Number value) { return value.real() < 0; });
  // The second has more common parts than the CPU keeps.
  for (const std::size_t terms : {1, 6}) {
    Array expected = x;
    for (std::size_t i = 0; Number & value : expected.values) {
      const double own = b.values[i++ % b.values.size()].real();
      value = static_cast<double>(terms) * (value.real() * std::sqrt(own) + own);
    }
    EXPECT_TRUE(matches(run(map_table("0" + repeated(" + x .* sqrt(b) + b", terms), "b = " + shared), x), expected));
    EXPECT_EQ(report_.diagnostics.count(kNotReal), 38 * negative * static_cast<Index>(terms));
  }
}

TEST_P(Map, ReadsNarrowTypesAndNumbers) {
  const Array x{{{3}, {Scalar::int16}}, {-300, 0, 7}};
  const Array mask{{{3}, {Scalar::uint8}}, {1, 1, 0}};
  const Array result = run(map_table("gain * x .* mask + 1i", "gain = 0.5, mask = " + arrays_.add(mask)), x);
  EXPECT_EQ(result.spec.dtype, kComplex64);
  EXPECT_EQ(result.values, (Values{{-150, 1}, {0, 1}, {0, 1}}));
}

TEST_P(Map, KeepsWideOperandsInDoubleUntilTheyMeetTheData) {
  const Array ones{{{3}, kFloat32}, {1, 1, 1}};
  for (const Scalar scalar : {Scalar::float64, Scalar::int32, Scalar::uint64}) {
    const std::string stamps = "t = " + arrays_.add({{{3}, {scalar}}, {1.7e9, 1.7e9 + 1, 1.7e9 + 2}});
    const Array result = run(map_table("x .* (t - start)", stamps + ", start = 1700000001"), ones);
    EXPECT_EQ(result.spec.dtype, kFloat32);
    EXPECT_EQ(result.values, (Values{-1, 0, 1}));
    EXPECT_EQ(run(map_table("(t > 1700000001) + x .* x", stamps), ones).values, (Values{1, 1, 2}));
    EXPECT_EQ(run(map_table("t - 1.7e9", stamps), ones).values, (Values{0, 1, 2}));
    // More parts than a step has operands.
    EXPECT_EQ(run(map_table(repeated("x .* (t - 1.7e9) + ", 300 / 2) + "0", stamps), ones).values,
              (Values{0, 150, 300}));
  }
}

TEST_P(Map, FormsPhasesFromIndicesInDoubleHoweverItIsCut) {
  const Array x = Array::random({{3, 500}, kFloat32}, random_);
  Array expected{{x.spec.shape, kComplex64}, x.values};
  for_each_position(whole(x.spec.shape), [&](const Shape& position) {
    const double turns = 1000.2 * static_cast<double>(position[1]);
    expected.at(position) *= std::polar(1.0 + static_cast<double>(position[0]), 2 * std::numbers::pi * turns);
  });
  for (const Array& result : run_however_cut(map_table("(1 + index(0)) .* (x .* exp(2i*pi*1000.2*index(1)))"), x))
    EXPECT_TRUE(matches(result, expected));
}

TEST_P(Map, UsesNoDoubleWhereNothingIsWide) {
  const std::string inputs = "gain = 0.1, b = " + arrays_.add({{{3}, kFloat32}, {1, 2, 3}});
  EXPECT_EQ(lower(map_table("gain * x .* (b + 1).^2 + index(0)", inputs), {{3}, kFloat32}, arrays_).graph.nodes.size(),
            1);
}

TEST_P(Map, CountsResultsThatAreNotReal) {
  const Array x{{{4}, kFloat32}, {-4, 9, -1, 0}};
  EXPECT_TRUE(std::isnan(run(map_table("sqrt(x)"), x).values[0].real()));
  EXPECT_EQ(report_.diagnostics.count(kNotReal), 2);
  EXPECT_EQ(run(map_table("sqrt(complex(x))"), x).values, (Values{{0, 2}, 3, {0, 1}, 0}));
  EXPECT_EQ(report_.diagnostics.count(kNotReal), 0);
}

TEST_P(Map, RunsTheLongestAndTheDeepestExpression) {
  const Array one{{{1}, kFloat64}, {1}};
  EXPECT_EQ(run(map_table(repeated("x+", 1999) + "x"), one).values, Values{2000});
  EXPECT_EQ(run(map_table(repeated("(x+", 64) + "x" + repeated(")", 64)), one).values, Values{65});
  std::string tree = "x";
  while (2 * tree.size() + 3 <= kLongestExpression) tree = text("({0}+{0})", tree);
  EXPECT_EQ(run(map_table(tree), one).values, Values{512});
}

REFOCAL_ON_EACH_BACKEND(Map);

TEST(MapExpression, IsRefusedWithThePlaceAndTheCause) {
  const std::vector<std::array<std::string, 3>> cases{{"x + y", "", R"(at "y": y is neither x, nor one of the inputs)"},
                                                      {"x * x", "", "write .*"},
                                                      {"x^2", "", "write .^"},
                                                      {"x**2", "", "write a power with .^"},
                                                      {"x +", "", "at its end: a number or a name is missing"},
                                                      {"erf(x)", "", "no function erf"},
                                                      {"max(x)", "", "takes 2 arguments"},
                                                      {"x && 1", "", "arrays take & alone"},
                                                      {"x; 1", "", "not element-wise MATLAB"},
                                                      {"1e999", "", "out of range"},
                                                      {"index(2)", "", "axis"},
                                                      {"x", "b = 1", "expr does not use"},
                                                      {"x + b", "b = [1, 2]", "does not broadcast against 2 x 3"},
                                                      {repeated("x+", 2000) + "x", "", "the limit is 4000"},
                                                      {repeated("(", 65), "", "limit of 64"}};
  NamedArrays arrays;
  for (const auto& [expression, inputs, words] : cases) {
    EXPECT_TRUE(fails_with(words, [&] { lower(map_table(expression, inputs), {{2, 3}, kFloat32}, arrays); }));
  }
}

/// Valid text, and then up to three slips in it.
std::string fuzzed(Random& random) {
  constexpr std::array kLeaves{"x", "b", "2", "1i", "pi", ".5e1", "0", "NaN", "index(-1)"};
  constexpr std::array kOperators{"+", "-", ".*", "./", ".^", ".\\", "<", ">=", "==", "~=", "&", "|", "*"};
  constexpr std::array kCalls{"", "-", "~", "abs", "sqrt", "log", "complex", "imag", "exp", "angle"};
  std::string words = "x+b";
  for (Index step = random.between(0, 12); step > 0; --step) {
    const std::string other = random.between(0, 3) == 0 && words.size() < 500 ? words : random.pick(kLeaves);
    words = random.between(0, 5) == 0 ? text("min({},{})", other, words)
                                      : text("{}({}{}{})", random.pick(kCalls), words, random.pick(kOperators), other);
  }
  for (Index slip = random.between(0, 3); slip > 0; --slip) {
    const auto at = static_cast<std::size_t>(random.between(0, std::ssize(words)));
    const std::string byte(1, static_cast<char>(random.between(0, 255)));
    const std::array<std::string, 5> noise{"", byte, "(", random.pick(kOperators), random.pick(kLeaves)};
    words.replace(at, random.between(0, 2), random.pick(noise));
  }
  return words;
}

TEST(MapExpression, WhenFuzzedRunsOrIsRefused) {
  Random random(1);
  NamedArrays arrays;
  Engine engine({.device = {Backend::cpu}, .threads = 1});
  const Array input = Array::random({{2, 3}, kFloat32}, random);
  Value document = parse_document(map_table("x", "b = [1, -2, 0]"), {});
  int ran = 0;
  constexpr int kTrials = 6000;
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::string expression = fuzzed(random);
    set_text(document, "stage.0.expr", expression, {});
    try {
      RunReport report;
      const Lowering lowering = Pipeline(document).lower(input.spec, arrays);
      ASSERT_EQ(run_lowered(engine.prepare(lowering.graph, {}), lowering, input, report).spec.shape, input.spec.shape);
      ++ran;
    } catch (const InputError& error) {
      ASSERT_TRUE(mentions(error.what(), "expr") || mentions(error.what(), "index")) << error.what();
    }
    try {
      expression_from_column_major({.kind = Value::Kind::text, .text = expression, .key = "expr"});
    } catch (const InputError& error) {
      ASSERT_TRUE(mentions(error.what(), "expr"));
    }
  }
  EXPECT_GT(ran, kTrials / 10);
  EXPECT_LT(ran, kTrials * 9 / 10);
}

}  // namespace
}  // namespace refocal::test
