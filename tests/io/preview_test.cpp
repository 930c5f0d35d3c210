#include "preview/preview.hpp"

#include <algorithm>

#include "engine/runtime/memory_endpoint.hpp"
#include "preview/lettering.hpp"
#include "preview/margin.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

using Pixels = std::vector<Colour>;

Pixels greys(std::initializer_list<std::uint8_t> levels) {
  Pixels pixels;
  for (const std::uint8_t level : levels) pixels.push_back(grey(level));
  return pixels;
}

Picture picture_of(const Array& array, const View& view = {}, const std::vector<Axis>& axes = {}) {
  const std::vector<std::byte> bytes = array.bytes();
  MemorySource source(array.spec, bytes.data());
  return render(source, view, [] {}, axes);
}

/// As an image, even if it is a lone signal.
Pixels pixels_of(const Array& array, View view = {}) {
  view.plain = true;
  return picture_of(array, view).pixels;
}

const Array kVolume{{{3, 1, 3}, kFloat32}, {9, 0, 0, -2, 0, 3, 0, 4, 0}};

TEST(Preview, ShowsASliceFromItsLowestToItsHighestValue) {
  EXPECT_EQ(pixels_of(kVolume, {.shading = {Scale::grey}}), greys({0, 102, 255}));
  EXPECT_EQ(pixels_of(kVolume, {.index = {-1}}), greys({0, 255, 0}));
  EXPECT_EQ(pixels_of({{{3}, kFloat32}, {std::nan(""), 1, 2}}), greys({0, 0, 255}));
}

TEST(Preview, ShowsAnyTwoAxes) {
  const Picture picture = picture_of({{{2, 3}, kFloat32}, {0, 1, 2, 3, 4, 255}}, {.axes = {-1, 0}});
  EXPECT_EQ(picture.width, 2);
  EXPECT_EQ(picture.pixels, greys({0, 3, 1, 4, 2, 255}));
}

TEST(Preview, Projects) {
  EXPECT_EQ(pixels_of(kVolume, {.projection = Projection::max}), greys({255, 43, 0}));
  EXPECT_EQ(pixels_of(kVolume, {.projection = Projection::mean}), greys({255, 64, 0}));
}

TEST(Preview, ShowsMagnitudeInDecibelsOrPhase) {
  const Array field{{{4}, kComplex128}, {{0, 100}, {-10, 0}, {0, -1}, 0}};
  EXPECT_EQ(pixels_of(field, {.decibels = 50}), greys({255, 153, 51, 0}));
  EXPECT_EQ(pixels_of(field, {.phase = true, .shading = {Scale::grey}}), greys({191, 255, 64, 128}));
}

TEST(Preview, BinsALargeArray) {
  EXPECT_EQ(pixels_of({{{5}, kFloat32}, {0, 0, 1, 3, 10}}, {.longest_side = 3}), greys({0, 51, 255}));
}

TEST(Preview, RefusesWhatItCannotShow) {
  EXPECT_TRUE(fails_with("index 3 is out of range", [] { picture_of(kVolume, {.index = {3}}); }));
  EXPECT_TRUE(fails_with("needs 1 index, not 2", [] { picture_of(kVolume, {.index = {0, 0}}); }));
  EXPECT_TRUE(fails_with("two different axes", [] { picture_of(kVolume, {.axes = {2, -1}}); }));
  EXPECT_TRUE(fails_with("nothing to picture", [] { picture_of({{{0, 2}, kFloat32}}); }));
}

Axis even(const std::string& name, const std::string& unit, Index length, double first, double step) {
  Axis axis{name, unit};
  for (Index i = 0; i < length; ++i) axis.coordinates.push_back(first + step * static_cast<double>(i));
  return axis;
}

/// What lies within the frame, whose top line is the first long run of black.
Picture image_in(const Picture& sheet) {
  const auto corner = std::search_n(sheet.pixels.begin(), sheet.pixels.end(), 50, kBlack);
  const Index width = std::find(corner, sheet.pixels.end(), kWhite) - corner - 2;
  Picture image{width, 0};
  for (auto row = corner + sheet.width; row[sheet.width + width + 1] == kBlack; row += sheet.width, ++image.height) {
    image.pixels.insert(image.pixels.end(), row + 1, row + 1 + width);
  }
  return image;
}

/// Clockwise from the top left.
Pixels corners(const Picture& image) {
  return {image.pixels.front(), image.pixels[image.width - 1], image.pixels.back(), image.pixels.end()[-image.width]};
}

const Array kSquare{{{2, 2}, kFloat32}, {0, 10, 20, 255}};

TEST(Preview, IsBareUnlessAShownAxisIsKnown) {
  const View view{.shading = {Scale::grey}};
  EXPECT_EQ(picture_of(kVolume, view, {even("z", "m", 3, 0, 1), {}, {}}).pixels, pixels_of(kVolume, view));
  EXPECT_EQ(picture_of(kSquare, {.plain = true}, {{"x", "m", {1, 0}}, {"z", "m", {0, 1}}}).pixels,
            greys({0, 10, 20, 255}));
}

TEST(Preview, DrawsToScaleWithDepthDownwards) {
  const std::vector<Axis> axes{{"x", "m", {0, 1}}, {"z", "m", {5, 7}}};
  const Picture image = image_in(picture_of(kSquare, {}, axes));
  EXPECT_EQ((Shape{image.height, image.width}), (Shape{400, 200}));
  EXPECT_EQ(corners(image), greys({0, 20, 255, 10}));
  const Picture asked = image_in(picture_of(kSquare, {.axes = {0, 1}, .longest_side = 200}, axes));
  EXPECT_EQ((Shape{asked.height, asked.width}), (Shape{100, 200}));
  EXPECT_EQ(corners(asked), greys({0, 10, 255, 20}));
}

TEST(Preview, StretchesWhatCannotBeToScale) {
  for (const Axis& down : {Axis{"y", "m", {0, 0.01}}, Axis{"t", "s", {0, 2}}, Axis{}, Axis{"same", "m", {1, 1}},
                           Axis{"vast", "m", {-1e308, 1e308}}}) {
    const Picture image = image_in(picture_of(kSquare, {}, {down, {"x", "m", {0, 1}}}));
    EXPECT_EQ((Shape{image.height, image.width}), (Shape{300, 400})) << down.name;
    EXPECT_EQ(corners(image), greys({0, 10, 255, 20})) << down.name;
  }
}

TEST(Preview, PlacesSamplesWhereTheyLie) {
  // The edges are at -0.5 and 9.5, and the samples meet at 0.5, 1.5 and 4.5.
  const Picture image =
      image_in(picture_of({{{4}, kFloat32}, {255, 20, 0, 10}}, {.shading = {Scale::grey}}, {{"x", "m", {7, 2, 0, 1}}}));
  Pixels row(40, kBlack);
  row.resize(80, grey(10));
  row.resize(200, grey(20));
  row.resize(400, kWhite);
  EXPECT_EQ(Pixels(image.pixels.begin(), image.pixels.begin() + image.width), row);
}

TEST(Preview, BinsALargeArrayByItsCoordinates) {
  Random random(1);
  const Array array = Array::random({{300, 200}, kFloat32}, random);
  const View view{.longest_side = 100};
  const Picture image = image_in(picture_of(array, view, {{}, even("x", "m", 200, -1, 0.01)}));
  EXPECT_EQ(image.pixels, picture_of(array, view).pixels);
}

Labels labels_of(const Axis& axis, Index length, Index pixels, Direction direction = Direction::across) {
  Ruler ruler = make_ruler(axis, length, 2048);
  ruler.pixels = pixels;
  return choose_labels(ruler, direction, 2);
}

TEST(Labels, AreRoundNumbersUnderAFittingPrefix) {
  const Labels labels = labels_of(even("x", "m", 5, -4e-3, 2e-3), 5, 405);
  EXPECT_EQ(labels.title, "x (mm)");
  EXPECT_EQ(labels.ticks, (std::vector<Tick>{{40, "-4"}, {121, "-2"}, {202, "0"}, {283, "2"}, {364, "4"}}));
  EXPECT_EQ(labels_of({"t", "s", {0, 2e-5}}, 2, 400).title, "t (us)");
  EXPECT_EQ(labels_of({"x", "mm", {0, 5000}}, 2, 400).title, "x (mm)");
  EXPECT_EQ(labels_of({"z", "m", {0.0125}}, 1, 400).ticks, (std::vector<Tick>{{200, "12.5"}}));
  EXPECT_EQ(labels_of({}, 2, 400).title, "index");
  EXPECT_EQ(labels_of({}, 2, 400).ticks, (std::vector<Tick>{{100, "0"}, {300, "1"}}));
}

TEST(Labels, RiseAlongAColourBar) {
  const Labels labels = choose_labels(ValueAxis{{-2.5e-3, 2.5e-3}, "value", "m"}, 405, 2);
  EXPECT_EQ(labels.title, "value (mm)");
  EXPECT_EQ(labels.ticks, (std::vector<Tick>{{364, "-2"}, {283, "-1"}, {202, "0"}, {121, "1"}, {40, "2"}}));
  EXPECT_EQ(choose_labels(ValueAxis{{7, 7}}, 101, 2).ticks, (std::vector<Tick>{{50, "7"}}));
  EXPECT_EQ(choose_labels(ValueAxis{{-1e308, 1e308}}, 100, 2).ticks,
            (std::vector<Tick>{{99, "-1e+308"}, {0, "1e+308"}}));
}

TEST(Labels, NeverTouchOrRepeat) {
  for (const double first : {0.0, -3.3e-7, 1234.5, 1.7e9, -4e30}) {
    for (const double step : {1e-20, 3e-7, 0.07, 11.0, 1e25}) {
      for (const Index pixels : {1, 30, 120, 400}) {
        const std::vector<Tick> ticks = labels_of(even("x", "", 9, first, step), 9, pixels).ticks;
        EXPECT_GE(ticks.size(), pixels == 400 ? 2U : 1U);
        for (std::size_t i = 1; i < ticks.size(); ++i) {
          EXPECT_LT(std::stod(ticks[i - 1].number), std::stod(ticks[i].number));
          EXPECT_GT(2 * (ticks[i].pixel - ticks[i - 1].pixel),
                    letter(ticks[i - 1].number, 2).width + letter(ticks[i].number, 2).width);
        }
      }
    }
  }
}

TEST(Lettering, TakesAnyBytes) {
  for (int byte = 0; byte < 256; ++byte) {
    const Picture line = letter(std::string(1, static_cast<char>(byte)), 1);
    EXPECT_EQ(std::ranges::count(line.pixels, kBlack) > 0, byte != ' ' && (byte & 0xC0) != 0x80) << byte;
  }
  EXPECT_EQ(letter("\xC2\xB5m\n\xE2\x82\xAC", 2).pixels, letter("um??", 2).pixels);
}

}  // namespace
}  // namespace refocal::test
