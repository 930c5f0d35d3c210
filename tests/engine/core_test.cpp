#include <algorithm>
#include <numeric>

#include "engine/core/text.hpp"
#include "engine/core/window.hpp"
#include "engine/platform/host_copy.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "engine/platform/uncached_copy.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "engine/runtime/non_finite.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

Shape folded(Boundary boundary) {
  Shape indices;
  for (Index index = -5; index < 8; ++index) indices.push_back(fold(index, 3, boundary));
  return indices;
}

TEST(Boundary, FoldsAsOftenAsItTakes) {
  EXPECT_EQ(folded(Boundary::zero), (Shape{-1, -1, -1, -1, -1, 0, 1, 2, -1, -1, -1, -1, -1}));
  EXPECT_EQ(folded(Boundary::replicate), (Shape{0, 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2, 2}));
  EXPECT_EQ(folded(Boundary::symmetric), (Shape{1, 2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0, 1}));
  EXPECT_EQ(folded(Boundary::reflect), (Shape{1, 0, 1, 2, 1, 0, 1, 2, 1, 0, 1, 2, 1}));
  EXPECT_EQ(folded(Boundary::circular), (Shape{1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1}));
}

TEST(Window, AsksForEverySampleThatItReadsAndStaysWithinItsBound) {
  Random random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const Window window{random.between(-12, 3), random.between(1, 12), static_cast<Boundary>(random.between(0, 4))};
    const Index extent = random.between(1, 15);
    const Interval outputs{random.between(0, 15), random.between(1, 6)};
    const Interval held = window.inputs_for(outputs, extent);
    ASSERT_LE(held.size, window.max_inputs_for(outputs.size, extent)) << trial;
    for (Index i = 0; i < outputs.size + window.taps - 1; ++i) {
      const Index source = fold(outputs.begin + window.offset + i, extent, window.boundary);
      ASSERT_TRUE(source == kNowhere || floor_mod(source - held.begin, extent) < held.size) << trial;
    }
  }
}

TEST(Runs, MergeAxesThatAreWholeOnBothSides) {
  const Region part{{2, 3}, {0, 4}, {0, 5}};
  EXPECT_EQ(Runs(part, whole({9, 4, 5}), part, 8).count(), 1);
  const Runs rows(part, whole({9, 4, 7}), part, 8);
  EXPECT_EQ(rows.count(), 12);
  EXPECT_EQ(rows[5].from, 8 * 7 * (3 * 4 + 1));
  EXPECT_EQ(rows[5].to, 8 * 25);
}

TEST(HostCopy, MovesLargeAndMisalignedRegionsExactly) {
  const auto executor = make_tbb_executor(3);
  const Shape shape{70, 100'003};
  std::vector<std::uint8_t> from(element_count(shape));
  std::iota(from.begin(), from.end(), 0);
  const Region part{{1, 68}, {5, 99'991}};
  for (const auto copy : {host_copy, copy_to_staging}) {
    std::vector<std::uint8_t> to(element_count(shape_of(part)) + 2, 7);
    copy(Runs(part, whole(shape), part, 1), reinterpret_cast<std::byte*>(from.data()),
         reinterpret_cast<std::byte*>(&to[1]), *executor);
    for (Index row = 0; row < part[0].size; ++row) {
      ASSERT_EQ(std::memcmp(&to[1 + row * part[1].size], &from[(row + 1) * shape[1] + 5], part[1].size), 0) << row;
    }
    EXPECT_EQ(to.front(), 7);
    EXPECT_EQ(to.back(), 7);
  }
}

TEST(UncachedCopy, CopiesAnyLengthBetweenAnyAddressesAndNoMore) {
  std::vector<std::byte> from(40 * kKiB);
  std::ranges::generate(from, [next = 0]() mutable { return static_cast<std::byte>(next++ % 251 + 1); });
  for (const Index bytes : {0, 1, 63, 16'383, 16'384, 16'385, 16'447, 32'768, 40'000}) {
    for (Index offset = 0; offset <= 64; ++offset) {
      std::vector<std::byte> to(from.size());
      std::vector<std::byte> expected(from.size());
      std::copy_n(&from[3], bytes, &expected[offset]);
      uncached_copy(&to[offset], &from[3], bytes);
      ASSERT_TRUE(to == expected) << bytes << " bytes to " << offset;
    }
  }
}

TEST(Shape, RefusesACountThatWouldOverflow) {
  EXPECT_EQ(element_count({Index{1} << 20, Index{1} << 20}), Index{1} << 40);
  EXPECT_TRUE(fails_with("limit", [] { element_count({Index{1} << 32, Index{1} << 32}); }));
}

TEST(Half, WidensNormalSubnormalAndSpecialValues) {
  EXPECT_EQ(float{Half{0xC500}}, -5);
  EXPECT_EQ(float{Half{0x7BFF}}, 65504);
  EXPECT_EQ(float{Half{0x0001}}, 0x1p-24F);
  EXPECT_TRUE(std::isinf(float{Half{0x7C00}}));
  EXPECT_TRUE(std::isnan(float{Half{0x7E00}}));
}

TEST(Text, RoundsSizesUpAndEscapesControlCodes) {
  EXPECT_EQ(format_bytes(kMiB), "1MiB");
  EXPECT_EQ(format_bytes(kMiB + 1), "1.1MiB");
  EXPECT_EQ(printable("\xC3\xA9\x1b[2J\n"), "\xC3\xA9\\x1b[2J\\x0a");
}

TEST(SmoothSize, HasNoPrimeFactorAboveSeven) {
  EXPECT_EQ((Shape{smooth_size(1), smooth_size(11), smooth_size(102), smooth_size(2448)}), (Shape{1, 12, 105, 2450}));
}

TEST(Census, CountsNonFiniteSamplesAndFindsTheFirst) {
  std::vector<float> values(3'000'000);
  values[2'000'001] = std::nanf("");
  values[2'999'999] = -HUGE_VALF;
  MemorySource source({{3, 1'000'000}, kFloat32}, values.data());
  const NonFiniteCensus census = count_non_finite(source, [] {});
  EXPECT_EQ(census.count, 2);
  EXPECT_EQ(census.first, (Shape{2, 1}));
}

}  // namespace
}  // namespace refocal::test
