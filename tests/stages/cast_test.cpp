#include <numeric>

#include "engine/runtime/memory_endpoint.hpp"
#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

using Values = std::vector<Number>;

constexpr double kInf = std::numeric_limits<double>::infinity();

std::string cast_table(const std::string& to, const std::string& from = "auto") {
  return text("[[stage]]\ntype = 'cast'\nto = '{}'\nfrom = '{}'\n", to, from);
}

class Cast : public StageTest {
 protected:
  Values cast(const Values& values, DType from, const std::string& to) {
    return run(cast_table(to), {{{std::ssize(values)}, from}, values}).values;
  }

  /// For values that a double cannot hold.
  template <class To, class From>
  std::vector<To> run_raw(const std::string& toml, Scalar scalar, const std::vector<From>& input) {
    std::vector<To> result(input.size());
    MemorySource source({{std::ssize(input)}, {scalar}}, input.data());
    const Lowering lowering = lower(toml, source.spec(), arrays_);
    REFOCAL_CHECK(lowering.result().spec.dtype.bytes() == sizeof(To));
    MemorySink sink(lowering.result().spec, result.data());
    engine().prepare(lowering.graph, {}).run(source, sink);
    return result;
  }
};

TEST_P(Cast, RoundsAwayFromZeroAndSaturates) {
  const Values values{0.5, -0.5, 2.5, 0.49999997, 1e10, -kInf, std::nan("")};
  for (const DType from : {kFloat32, kFloat64}) {
    EXPECT_EQ(cast(values, from, "int8"), (Values{1, -1, 3, 0, 127, -128, 0}));
    EXPECT_EQ(cast(values, from, "uint16"), (Values{1, 0, 3, 0, 65535, 0, 0}));
    EXPECT_EQ(cast(values, from, "int32"), (Values{1, -1, 3, 0, 2147483647, -2147483648.0, 0}));
  }
  EXPECT_EQ(cast({{1.5, -300}}, kComplex64, "int8"), (Values{{2, -128}}));
}

TEST_P(Cast, KeepsWideIntegersExact) {
  constexpr std::int64_t kMax = std::numeric_limits<std::int64_t>::max();
  EXPECT_EQ(cast({16777217}, {Scalar::int32}, "uint32"), Values{16777217});
  EXPECT_EQ(cast({16777217}, {Scalar::int32}, "float64"), Values{16777217});
  EXPECT_EQ(run_raw<std::int64_t>(cast_table("int64"), Scalar::uint64, std::vector<std::uint64_t>{kMax - 1, ~0ULL}),
            (std::vector{kMax - 1, kMax}));
  EXPECT_EQ(run_raw<std::uint64_t>(cast_table("uint64"), Scalar::float64, std::vector{-1.0, 0x1p64}),
            (std::vector<std::uint64_t>{0, ~0ULL}));
}

TEST_P(Cast, CountsWhatItCannotHold) {
  const Diagnostics& noticed = report_.diagnostics;
  for (const DType from : {kFloat32, kFloat64}) {
    cast({-0.4, -0.5, 255.4, 255.5, kInf, std::nan(""), 7}, from, "uint8");
    EXPECT_EQ(noticed.count(kSaturated), 3);
    EXPECT_EQ(noticed.count(kNanToZero), 1);
    cast({-0x1p31, 0x1p31, 0x1p31 - 128}, from, "int32");
    EXPECT_EQ(noticed.count(kSaturated), 1);
    cast({65519, -65520, 1e9, kInf, std::nan("")}, from, "float16");
    EXPECT_EQ(noticed.counters, (decltype(noticed.counters){{std::string(kOverflowed), 2}}));
  }
  cast({-1, 0, 0x1p40}, {Scalar::int64}, "uint32");
  EXPECT_EQ(noticed.count(kSaturated), 2);
}

TEST_P(Cast, CountsOverflowInSinglePrecisionHoweverItIsCut) {
  Array x{{{3000}, kFloat64}, Values(3000, 1)};
  for (std::size_t i = 0; i < x.values.size(); i += 3) x.values[i] = 1e39;
  x.values[1] = kInf;
  const std::string single = "[engine]\nprecision = 'single'\n";
  for (const std::string& toml : {cast_table("float32"), single, single + "[[stage]]\ntype = 'map'\nexpr = 'x + 1'"}) {
    run(toml, x, {.chunk_bytes = kKiB});
    EXPECT_EQ(report_.diagnostics.count(kOverflowed), 1000) << toml;
  }
}

TEST_P(Cast, IsSilentWhereRescaleClips) {
  run("[[stage]]\ntype = 'rescale'\nto = 'int32'\nrange = [0, 1]", {{{3}, kFloat32}, {-1, 1, 2}});
  EXPECT_TRUE(report_.diagnostics.counters.empty());
}

TEST_P(Cast, LeavesLaterStagesThePrecisionForItsType) {
  const std::string demean = "[[stage]]\ntype = 'demean'\n";
  const Array wide{{{3}, {Scalar::int32}}, {0x1p30 + 1, 0x1p30 + 2, 0x1p30 + 3}};
  EXPECT_EQ(run(demean, wide).values, (Values{-1, 0, 1}));
  EXPECT_EQ(run(cast_table("uint64") + demean, wide).values, (Values{-1, 0, 1}));
  EXPECT_EQ(run(cast_table("float32") + demean, wide).spec.dtype, kFloat32);
  EXPECT_EQ(run("[engine]\nprecision = 'single'\n" + demean, wide).spec.dtype, kFloat32);
  const Array narrow{{{2}, kFloat32}, {0x1p24, 1}};
  EXPECT_EQ(run(cast_table("float64") + demean, narrow).values, (Values{0x1p23 - 0.5, 0.5 - 0x1p23}));
}

TEST_P(Cast, FollowsStagesThatMoveIntegersWithoutRounding) {
  const std::vector<std::int64_t> x{(1LL << 60) + 1, -(1LL << 53) - 1};
  const std::string complex = "[[stage]]\ntype = 'complex'\n";
  for (const std::string& moves : {std::string(), std::string("[[stage]]\ntype = 'select'\nindex = ':'\n"),
                                   std::string("[[stage]]\ntype = 'transpose'\norder = 0\n")}) {
    EXPECT_EQ(run_raw<std::int64_t>(moves, Scalar::int64, x), x);
    EXPECT_EQ(run_raw<std::int64_t>(text("{0}{1}{0}", moves, cast_table("int64")), Scalar::int64, x), x);
    EXPECT_EQ(run(moves, {{{1}, {Scalar::uint32}}, {0x1p24 + 1}}).values, Values{0x1p24 + 1});
    EXPECT_EQ(run("[engine]\nprecision = 'double'\n" + moves, {{{1}, {Scalar::int64}}, {1}}).spec.dtype, kFloat64);
  }
  using Pair = std::array<std::int64_t, 2>;
  EXPECT_EQ(run_raw<Pair>(complex + cast_table("int64"), Scalar::int64, x).front(), (Pair{x[0], x[1]}));
  EXPECT_EQ(run(complex, {{{2}, {Scalar::int64}}, {0x1p60, -3}}).values, (Values{{0x1p60, -3}}));
  EXPECT_EQ(run(complex + "conjugate = true", {{{2}, {Scalar::uint64}}, {1, 3}}).values, (Values{{1, -3}}));
  EXPECT_THROW(run_raw<Pair>(complex, Scalar::int64, x), RunError);
}

TEST_P(Cast, GivesEveryHalfBackBitForBit) {
  std::vector<std::uint16_t> bits(1 << 16);
  std::iota(bits.begin(), bits.end(), 0);
  std::erase_if(bits, [](std::uint16_t half) { return (half & 0x7FFF) > 0x7C00; });  // NaNs have no one form.
  for (const char* wide : {"float32", "float64"}) {
    EXPECT_EQ(run_raw<std::uint16_t>(cast_table(wide, "float16") + cast_table("float16"), Scalar::uint16, bits), bits);
  }
}

TEST_P(Cast, RoundsToTheNearestEvenHalfOnce) {
  EXPECT_EQ(cast({2049, 2051, 65519, 65520, 0x1p-25, 0x1.8p-24}, kFloat32, "float16"),
            (Values{2048, 2052, 65504, kInf, 0, 0x1p-23}));
  // By way of single this would be a tie, and go down.
  EXPECT_EQ(cast({2049 + 1e-9}, kFloat64, "float16"), Values{2050});
  EXPECT_TRUE(std::isnan(cast({std::nan("")}, kFloat32, "float16")[0].real()));
}

TEST_P(Cast, ReadsHalvesOnlyFromTheirBits) {
  EXPECT_TRUE(fails_with("the input is float32", [&] { run(cast_table("int8", "float16"), {{{1}, kFloat32}, {1}}); }));
}

REFOCAL_ON_EACH_BACKEND(Cast);

}  // namespace
}  // namespace refocal::test
