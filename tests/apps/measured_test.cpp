// Real scans, which are not part of the repository. REFOCAL_SAMPLES names the folder that holds measured/.

#include <cstdlib>
#include <fstream>
#include <numbers>

#include "io/input.hpp"
#include "tests/apps/command.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/hdf5_files.hpp"

namespace refocal::test {
namespace {

/// An image's magnitudes, with its coordinates in the unit that its known answer has.
class Image {
 public:
  Image(Array array, const std::vector<Axis>& axes, double unit) : array_(std::move(array)) {
    for (std::size_t side = 0; side < 2; ++side) {
      for (const double metres : axes.at(axes.size() - 2 + side).coordinates) places_.at(side).push_back(metres / unit);
    }
  }

  using Place = std::array<double, 2>;

  /// Over all frames, for a picture without speckle.
  [[nodiscard]] double level(const Shape& at) const {
    const std::size_t frame = places_[0].size() * places_[1].size();
    double sum = 0;
    for (std::size_t i = at[0] * places_[1].size() + at[1]; i < array_.values.size(); i += frame)
      sum += std::norm(array_.values[i]);
    return std::sqrt(sum);
  }

  [[nodiscard]] Place place(const Shape& at) const { return {places_[0].at(at[0]), places_[1].at(at[1])}; }
  [[nodiscard]] Region region() const { return whole({std::ssize(places_[0]), std::ssize(places_[1])}); }

  [[nodiscard]] Shape peak_near(Place centre, Place reach) const {
    Shape best;
    for_each_position(region(), [&](const Shape& at) {
      const bool near =
          std::abs(place(at)[0] - centre[0]) <= reach[0] && std::abs(place(at)[1] - centre[1]) <= reach[1];
      if (near && (best.empty() || level(at) > level(best))) best = at;
    });
    return best;
  }

  /// Along one axis, between the points where the level falls to this share of the peak's.
  [[nodiscard]] double width(const Shape& peak, std::size_t side, double share) const {
    const double edge = share * level(peak);
    double samples = 0;
    for (const Index direction : {-1, 1}) {
      Shape at = peak;
      double before = level(at);
      for (at[side] += direction; level(at) > edge; at[side] += direction, ++samples) before = level(at);
      samples += (before - edge) / (before - level(at));
    }
    return samples * (places_.at(side)[1] - places_.at(side)[0]);
  }

 private:
  Array array_;
  std::array<std::vector<double>, 2> places_;
};

class Measured : public OnEachBackend {
 protected:
  void SetUp() override {
    const char* const samples = std::getenv("REFOCAL_SAMPLES");
    if (samples == nullptr) GTEST_SKIP() << "REFOCAL_SAMPLES is not set";
    scans_ = std::filesystem::absolute(samples) / "measured";
    OnEachBackend::SetUp();
  }

  Array run(const std::string& scan, const Words& more = {}, const std::filesystem::path& pipeline = {}) {
    Words arguments{"run",
                    (pipeline.empty() ? scans_ / scan / "pipeline.toml" : pipeline).string(),
                    (scans_ / scan / "scan.h5").string(),
                    "out.h5",
                    "--force",
                    "--device",
                    name_of(GetParam())};
    arguments.insert(arguments.end(), more.begin(), more.end());
    const Ending ending = run_refocal(arguments, folder_.path());
    EXPECT_EQ(ending.status, 0) << ending.err;
    return read_array(folder_ / "out.h5");
  }

  /// Also checks the first frames against the reference's result.
  Image focus(const std::string& scan, double unit, const Words& more = {}) {
    const Array result = run(scan, more);
    if (more.empty()) {
      const Array expected = read_array(scans_ / scan / "expected.h5");
      const double error = relative_error(
          {expected.spec, {result.values.begin(), result.values.begin() + expected.spec.elements()}}, expected);
      EXPECT_LE(error, 1e-2);
      RecordProperty("error", testing::PrintToString(error));
    }
    return {result, open_input({folder_ / "out.h5"}).axes, unit};
  }

  TemporaryFolder folder_;
  std::filesystem::path scans_;
};

TEST_P(Measured, CellMatchesItsKnownField) {
  Array field = run("cell");
  EXPECT_LE(relative_error(field, read_array(scans_ / "cell/expected.h5")), 1e-5);
  EXPECT_LE(std::abs(field.at({10, 10}) - Number(1.04496, -0.02066)), 1e-5);
}

TEST_P(Measured, UsafIsSharpestAtItsKnownDistance) {
  const Array stack = run("usaf", {"--set", "stage.1.distance=[-0.039, -0.029, -0.019]"});
  const std::size_t plane = stack.values.size() / 3;
  std::array<double, 3> squared_gradient{};
  for (std::size_t i = 1; i < stack.values.size(); ++i) {
    squared_gradient.at(i / plane) += std::pow(std::abs(stack.values[i]) - std::abs(stack.values[i - 1]), 2);
  }
  EXPECT_GT(squared_gradient[1], std::max(squared_gradient[0], squared_gradient[2]));
}

TEST_P(Measured, UsafInSingleMatchesAnotherMethodInDouble) {
  EXPECT_LE(relative_error(run("usaf"), run("usaf", {"--precision", "double", "--set", "stage.0.method=fft"})), 1e-5);
}

TEST_P(Measured, CellIsFoundAtItsKnownDistance) {
  run("cell", {"--set", "stage.0.distance=auto", "--set", "stage.0.search=[-5e-6, 5e-6]", "--set", "stage.0.goal=min"});
  EXPECT_NEAR(read_array(folder_ / "out.h5", "/distance").values.at(0).real(), -0.88e-6, 0.005e-6);
}

TEST_P(Measured, CellIsFoundWithTheDefaultPaddingToo) {
  run("cell", {"--set", "stage.0.distance=auto", "--set", "stage.0.search=[-5e-6, 5e-6]", "--set", "stage.0.goal=min",
               "--set", "stage.0.pad=auto"});
  EXPECT_NEAR(read_array(folder_ / "out.h5", "/distance").values.at(0).real(), -0.88e-6, 0.02e-6);
}

TEST_P(Measured, AnInlineHologramIsFoundWithTheDefaults) {
  std::ofstream(folder_ / "inline.toml") << R"(
    [[stage]]
    type = "focus"
    method = "angular-spectrum"
    wavelength = 630e-9
    spacing = 2e-6
    distance = "auto"
    search = [-0.02, -0.005])";
  const Ending ending = run_refocal({"run", "inline.toml", (scans_ / "../jobs/inline/hologram.tif").string(), "out.h5",
                                     "--device", name_of(GetParam())},
                                    folder_.path());
  ASSERT_EQ(ending.status, 0) << ending.err;
  EXPECT_EQ(read_array(folder_ / "out.h5", "/scores").spec, read_array(folder_ / "out.h5", "/score_distances").spec);
  EXPECT_NEAR(read_array(folder_ / "out.h5", "/distance").values.at(0).real(), -0.013, 0.0002);
}

TEST_P(Measured, UsafGoesFromItsRawHologramToASharpPicture) {
  std::ofstream(folder_ / "auto.toml") << R"(
    [[stage]]
    type = "demodulate"
    carrier = "auto"
    radius = 0.12
    [[stage]]
    type = "focus"
    method = "angular-spectrum"
    wavelength = 633e-9
    spacing = 6.9e-6
    distance = "auto"
    search = [-0.04, -0.01]
    [[stage]]
    type = "rescale"
    to = "uint8")";
  EXPECT_EQ(run("usaf", {}, folder_ / "auto.toml").spec, (ArraySpec{{1024, 1224}, {Scalar::uint8}}));
  // This band stays sharp for wavelength / (2 sine^2) = 2.6 mm to either side.
  EXPECT_NEAR(read_array(folder_ / "out.h5", "/distance").values.at(0).real(), -0.029, 0.0013);
}

TEST_P(Measured, LayersShowsItsTwelveTargets) {
  const Image image = focus("layers", 1e-3);
  for (const Image::Place target : std::initializer_list<Image::Place>{{30, 50.9},
                                                                       {49, 55.5},
                                                                       {69, 60.4},
                                                                       {89, 65.7},
                                                                       {20, 79.7},
                                                                       {40, 85.8},
                                                                       {60, 91.6},
                                                                       {80, 97.5},
                                                                       {29, 114.9},
                                                                       {50, 124.8},
                                                                       {71, 134.4},
                                                                       {91, 143.7}}) {
    const Shape peak = image.peak_near(target, {6, 3});
    EXPECT_NEAR(image.place(peak)[0], target[0], 1.001);  // Two lie halfway between traces.
    EXPECT_NEAR(image.place(peak)[1], target[1], 0.15);
    EXPECT_NEAR(image.width(peak, 0, 0.5), 3, 1.0) << target[0];
  }
}

TEST_P(Measured, NotchShowsItAndTheBackWall) {
  const Image image = focus("notch", 1e-3);
  EXPECT_NEAR(image.place(image.peak_near({0, 35}, {15, 10}))[1], 40.7, 0.15);
  const Image::Place notch = image.place(image.peak_near({0, 22}, {15, 12}));
  EXPECT_NEAR(notch[0], 6.7, 0.15);
  EXPECT_NEAR(notch[1], 19.6, 0.15);
}

TEST_P(Measured, DiskHasItsSizeAndPlace) {
  const Image image = focus("disk", 1e-3);
  const double inside = image.level(image.peak_near({-0.8, 22.5}, {0.06, 0.06}));
  Image::Place sum{};
  double pixels = 0;
  for_each_position(image.region(), [&](const Shape& at) {
    if (image.level(at) < inside / 3) return;
    sum = {sum[0] + image.place(at)[0], sum[1] + image.place(at)[1]};
    ++pixels;
  });
  EXPECT_NEAR(sum[0] / pixels, -0.8, 0.2);
  EXPECT_NEAR(sum[1] / pixels, 22.5, 0.2);
  EXPECT_NEAR(0.2 * std::sqrt(pixels / std::numbers::pi), 20.5, 0.5);
}

TEST_P(Measured, DiskTurnsAsARigidBody) {
  std::ifstream focusing(scans_ / "disk" / "pipeline.toml");
  std::ofstream(folder_ / "velocity.toml")
      << focusing.rdbuf() << "\n[[stage]]\ntype = 'doppler'\nprf = 10e3\nfrequency = 5e6\nspeed = 1480\nsmooth = 5\n";
  std::filesystem::copy_file(scans_ / "disk" / "scan.h5", folder_ / "scan.h5");
  Array velocity = run("disk", {}, folder_ / "velocity.toml");
  const Image map(velocity, open_input({folder_ / "out.h5"}).axes, 1e-3);
  // A turning body moves along z in proportion to x, whatever the depth.
  double xx = 0;
  double xv = 0;
  double vv = 0;
  for_each_position(map.region(), [&](const Shape& at) {
    const double x = map.place(at)[0] + 0.8;
    if (std::hypot(x, map.place(at)[1] - 22.5) > 9) return;
    xx += x * x;
    xv += x * velocity.at(at).real();
    vv += std::norm(velocity.at(at));
  });
  const double correlation = xv / std::sqrt(xx * vv);
  EXPECT_GT(std::abs(correlation), 0.99);
  RecordProperty("correlation", testing::PrintToString(correlation));
  RecordProperty("radians_a_second", testing::PrintToString(1e3 * xv / xx));
}

TEST_P(Measured, GotchaShowsItsBrightestPoint) {
  const Image image = focus("gotcha", 1);
  const Image::Place brightest = image.place(image.peak_near({0, 0}, {40, 40}));
  EXPECT_NEAR(brightest[0], 21.6, 0.1);
  EXPECT_NEAR(brightest[1], -15.6, 0.1);
  const Image close = focus("gotcha", 1,
                            {"--set", "stage.0.x={from = -16.6, to = -14.6, count = 101}", "--set",
                             "stage.0.y={from = 20.6, to = 22.6, count = 101}"});
  const Shape peak = close.peak_near(brightest, {1, 1});
  EXPECT_NEAR(close.width(peak, 1, std::sqrt(0.5)), 0.31, 0.01);
  EXPECT_NEAR(close.width(peak, 0, std::sqrt(0.5)), 0.29, 0.01);
}

REFOCAL_ON_EACH_BACKEND(Measured);

}  // namespace
}  // namespace refocal::test
