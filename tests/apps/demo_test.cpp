#include "engine/core/text.hpp"
#include "io/input.hpp"
#include "tests/apps/command.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/hdf5_files.hpp"

namespace refocal::test {
namespace {

/// Whether the brightest sample within three cells of the point is next to it, and at least `least`.
testing::AssertionResult has_peak(Array& image, const std::vector<Axis>& axes, const Number* xyz, double least) {
  std::vector<double> place;
  Region near;
  for (const auto& [name, unit, coordinates, attributes, exact] : axes) {
    place.push_back((xyz[name.at(0) - 'x'].real() - coordinates[0]) / (coordinates[1] - coordinates[0]));
    near.push_back({std::lround(place.back()) - 3, 7});
  }
  Shape brightest;
  for_each_position(near, [&](const Shape& at) {
    if (brightest.empty() || std::abs(image.at(at)) > std::abs(image.at(brightest))) brightest = at;
  });
  // Noise and neighbours can tip the balance between the samples on either side.
  const auto is_next = [](double cells, Index index) { return std::abs(cells - static_cast<double>(index)) < 1.01; };
  const double level = std::abs(image.at(brightest));
  if (std::ranges::equal(place, brightest, is_next) && level >= least) return testing::AssertionSuccess();
  return testing::AssertionFailure() << text("the point at {}, {}, {} has a peak of {} at {}", xyz[0].real(),
                                             xyz[1].real(), xyz[2].real(), level, format_position(brightest));
}

class Demo : public OnEachBackend {
 protected:
  /// `least` is a little under what a scatterer in focus gives.
  void expect_scatterers(const std::string& scene, const ArraySpec& spec, double least) {
    const Ending ending = run_refocal({"demo", ".", "--scene", scene, "--device", name_of(GetParam())}, folder_.path());
    ASSERT_EQ(ending.status, 0) << ending.err;
    EXPECT_EQ(ending.err, "");
    EXPECT_EQ(folder_.names(),
              (std::set{scene + ".toml", scene + "-scan.h5", scene + "-focused.h5", scene + "-before-after.png"}));
    EXPECT_EQ(folder_.read(scene + "-before-after.png").substr(1, 3), "PNG");
    Array image = read_array(folder_ / (scene + "-focused.h5"));
    ASSERT_EQ(image.spec, spec);
    const std::vector<Axis> axes = open_input({folder_ / (scene + "-focused.h5")}).axes;
    const std::vector<Number> points = read_array(folder_ / (scene + "-scan.h5"), "/scatterers").values;
    ASSERT_FALSE(points.empty());
    for (std::size_t first = 0; first < points.size(); first += 3)
      EXPECT_TRUE(has_peak(image, axes, &points[first], least));
  }

  TemporaryFolder folder_;
};

// Shallow points are seen by fewer traces, and are up to 10 dB fainter.
TEST_P(Demo, UltrasoundGivesAnEightBitPictureOfBothLayers) {
  expect_scatterers("ultrasound", {{301, 641}, {Scalar::uint8}}, 180);
}

// Each hole adds 1 in every trace, so all are within 1 dB of the top of the picture's 30.
TEST_P(Demo, ImmersionGivesAnEightBitPictureOfTheHolesInABar) {
  expect_scatterers("immersion", {{281, 241}, {Scalar::uint8}}, 255 * (1 - 1.0 / 30));
}

// Speckle moves single pixels by a tenth, so the mean along the axes is judged. The box also holds slower blood.
TEST_P(Demo, DopplerGivesTheVelocityInBothVesselsAndNoneInTheTissue) {
  const Ending ending =
      run_refocal({"demo", ".", "--scene", "doppler", "--device", name_of(GetParam())}, folder_.path());
  ASSERT_EQ(ending.status, 0) << ending.err;
  EXPECT_EQ(ending.err, "");
  Array map = read_array(folder_ / "doppler-focused.h5");
  ASSERT_EQ(map.spec, (ArraySpec{{141, 141}, kFloat32}));
  const auto velocity_at = [&](Number x, Number z) {
    return map.at({std::lround((x.real() + 0.007) / 1e-4), std::lround((z.real() - 0.008) / 1e-4)}).real();
  };
  const std::vector<Number> points = read_array(folder_ / "doppler-scan.h5", "/scatterers").values;
  const std::vector<Number> velocities = read_array(folder_ / "doppler-scan.h5", "/velocity").values;
  ASSERT_FALSE(velocities.empty());
  double shares = 0;
  for (std::size_t i = 0; i < velocities.size(); ++i) {
    const double share = velocity_at(points[3 * i], points[3 * i + 2]) / velocities[i].real();
    EXPECT_GT(share, 0) << i;
    shares += share;
  }
  EXPECT_NEAR(shares / static_cast<double>(velocities.size()), 1, 0.1);
  for (const double z : {0.009, 0.015, 0.021}) EXPECT_EQ(velocity_at(0, z), 0);
}

// Each of 12 x 160 traces adds 1, less what is lost between the voxels.
TEST_P(Demo, TomographyGivesAComplexVolume) {
  expect_scatterers("tomography", {{97, 97, 21}, kComplex64}, 0.6 * 12 * 160);
}

// Each of 256 pulses adds the mean of the two windows.
TEST_P(Demo, RadarGivesAComplexImage) {
  expect_scatterers("radar", {{401, 401}, kComplex64}, 0.85 * 256 * 0.54 * 0.54);
}

REFOCAL_ON_EACH_BACKEND(Demo);

TEST(DemoScenes, AreNamedWhenOneIsUnknown) {
  const TemporaryFolder folder;
  const Ending ending = run_refocal({"demo", "--scene", "sonar"}, folder.path());
  EXPECT_EQ(ending.status, 2);
  EXPECT_TRUE(mentions(ending.err, "one of hologram, ultrasound, immersion, doppler, tomography, radar, not sonar"));
  EXPECT_TRUE(folder.names().empty());
}

}  // namespace
}  // namespace refocal::test
