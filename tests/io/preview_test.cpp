#include "io/preview.hpp"

#include "engine/runtime/memory_endpoint.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

using Pixels = std::vector<std::uint8_t>;

Picture picture_of(const Array& array, const View& view = {}) {
  const std::vector<std::byte> bytes = array.bytes();
  MemorySource source(array.spec, bytes.data());
  return render(source, view, [] {});
}

const Array kVolume{{{3, 1, 3}, kFloat32}, {9, 0, 0, -2, 0, 3, 0, 4, 0}};

TEST(Preview, ShowsASliceFromItsLowestToItsHighestValue) {
  EXPECT_EQ(picture_of(kVolume).pixels, (Pixels{0, 102, 255}));
  EXPECT_EQ(picture_of(kVolume, {.index = {-1}}).pixels, (Pixels{0, 255, 0}));
  EXPECT_EQ(picture_of({{{3}, kFloat32}, {std::nan(""), 1, 2}}).pixels, (Pixels{0, 0, 255}));
}

TEST(Preview, ShowsAnyTwoAxes) {
  const Picture picture = picture_of({{{2, 3}, kFloat32}, {0, 1, 2, 3, 4, 255}}, {.axes = {-1, 0}});
  EXPECT_EQ(picture.width, 2);
  EXPECT_EQ(picture.pixels, (Pixels{0, 3, 1, 4, 2, 255}));
}

TEST(Preview, Projects) {
  EXPECT_EQ(picture_of(kVolume, {.projection = Projection::max}).pixels, (Pixels{255, 43, 0}));
  EXPECT_EQ(picture_of(kVolume, {.projection = Projection::mean}).pixels, (Pixels{255, 64, 0}));
}

TEST(Preview, ShowsMagnitudeInDecibelsOrPhase) {
  const Array field{{{4}, kComplex128}, {{0, 100}, {-10, 0}, {0, -1}, 0}};
  EXPECT_EQ(picture_of(field, {.decibels = 50}).pixels, (Pixels{255, 153, 51, 0}));
  EXPECT_EQ(picture_of(field, {.phase = true}).pixels, (Pixels{191, 255, 64, 128}));
}

TEST(Preview, BinsALargeArray) {
  EXPECT_EQ(picture_of({{{5}, kFloat32}, {0, 0, 1, 3, 10}}, {.longest_side = 3}).pixels, (Pixels{0, 51, 255}));
}

TEST(Preview, RefusesWhatItCannotShow) {
  EXPECT_TRUE(fails_with("index 3 is out of range", [] { picture_of(kVolume, {.index = {3}}); }));
  EXPECT_TRUE(fails_with("needs 1 index, not 2", [] { picture_of(kVolume, {.index = {0, 0}}); }));
  EXPECT_TRUE(fails_with("two different axes", [] { picture_of(kVolume, {.axes = {2, -1}}); }));
  EXPECT_TRUE(fails_with("nothing to picture", [] { picture_of({{{0, 2}, kFloat32}}); }));
}

}  // namespace
}  // namespace refocal::test
