// Simulated points must focus where they are, and as sharply as theory says. Widths are at half of the peak amplitude.

#include <numbers>

#include "simulate/echoes.hpp"
#include "tests/stages/stage_fixture.hpp"

namespace refocal::test {
namespace {

using simulate::Experiment;
using simulate::Point;
using simulate::Pulse;
using simulate::Recording;

constexpr double kPi = std::numbers::pi;
constexpr double kWater = 1500;
constexpr Pulse kPulse{1e6, 0.15e6};
constexpr double kWavelength = kWater / kPulse.frequency;
/// Flat to 3.5 standard deviations of the pulse, which it therefore leaves as it is.
const std::string kBand = "band = [0.3e6, 1.7e6]\n";

// A point's image is the Fourier transform of the wavenumbers that reach it, here in cycles a metre.

/// For a Gaussian of wavenumbers with this standard deviation.
double gaussian_width(double deviation) { return std::sqrt(2 * std::numbers::ln2) / (kPi * deviation); }
/// For wavenumbers that fill this span evenly: sinc(0.603) = 1/2.
double sinc_width(double span) { return 1.2067 / span; }
/// For a source and a receiver that each fill it: sinc(0.443)^2 = 1/2.
double squared_sinc_width(double span) { return 0.8859 / span; }

/// Along the beam, the wavenumber is 2 f / speed.
double axial_width(double speed = kWater) { return gaussian_width(2 * kPulse.spread / speed); }

/// Across it, that is times the sine of a ray's angle. No flat layer changes this product.
double lateral_width(double sine_deviation) { return gaussian_width(2 * sine_deviation / kWavelength); }

/// By stationary phase, evenly spaced traces weigh a wavenumber by cos^-1.5 of its angle on a line, and by cos^-2 on a
/// plane. A beam with this factor undoes that.
double obliquity(double sine, int dimensions) { return std::pow(1 - sine * sine, (2 + dimensions) / 4.0); }

/// Sends and receives at each x and y, with wavenumbers across that make a Gaussian.
Experiment pulse_echo(const std::vector<double>& ys, const std::vector<double>& xs, double sine_deviation) {
  Experiment experiment{{{kWater}}};
  for (const double y : ys) {
    for (const double x : xs) experiment.traces.push_back({{x, y, 0}});
  }
  experiment.beam = [sine_deviation, dimensions = ys.size() > 1 ? 2 : 1](double sine) {
    return std::exp(-std::pow(sine / sine_deviation, 2) / 2) * obliquity(sine, dimensions);
  };
  return experiment;
}

std::string range(const char* key, double from, double to, Index count) {
  return text("{} = {{ from = {}, to = {}, count = {} }}\n", key, from, to, count);
}

double coordinate(Point point, const Axis& axis) {
  return axis.name == "x" ? point.x : axis.name == "y" ? point.y : point.z;
}

/// A peak's profile along one axis, in cells.
struct Profile {
  double centre;
  double width;
};

Profile measure(const std::vector<double>& levels, Index brightest) {
  // A parabola through the logarithms, which is exact for a Gaussian.
  const double before = std::log(levels.at(brightest - 1) / levels[brightest]);
  const double after = std::log(levels.at(brightest + 1) / levels[brightest]);
  const double shift = (before - after) / (2 * (before + after));
  const double half = levels[brightest] * std::exp((after - before) * shift / 4) / 2;
  double width = 0;
  for (const Index side : {-1, 1}) {
    Index last = brightest;
    while (levels.at(last + side) > half) last += side;
    width +=
        static_cast<double>(std::abs(last - brightest)) + (levels[last] - half) / (levels[last] - levels[last + side]);
  }
  return {static_cast<double>(brightest) + shift, width};
}

struct Image {
  Array array;
  std::vector<Axis> axes;

  [[nodiscard]] double cell(std::size_t axis) const { return axes[axis].coordinates[1] - axes[axis].coordinates[0]; }

  [[nodiscard]] double cells_to(Point point, std::size_t axis) const {
    return (coordinate(point, axes[axis]) - axes[axis].coordinates[0]) / cell(axis);
  }

  /// Along each axis, through the brightest sample within 8 cells of the point.
  std::vector<Profile> profiles(Point point) {
    constexpr Index kReach = 8;
    Region near;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const Index first = std::max<Index>(std::lround(cells_to(point, axis)) - kReach, 0);
      near.push_back({first, std::min(2 * kReach + 1, array.spec.shape[axis] - first)});
    }
    Shape brightest;
    for_each_position(near, [&](const Shape& at) {
      if (brightest.empty() || std::abs(array.at(at)) > std::abs(array.at(brightest))) brightest = at;
    });
    std::vector<Profile> found;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      std::vector<double> levels;
      Shape at = brightest;
      for (at[axis] = 0; at[axis] < array.spec.shape[axis]; ++at[axis]) levels.push_back(std::abs(array.at(at)));
      found.push_back(measure(levels, brightest[axis]));
    }
    return found;
  }
};

/// In cells. Peaks are found between the samples, so this can be well under half of one.
constexpr double kPositionTolerance = 0.2;
/// The formulas take one wavelength for the whole band, and leave out the wavefront's curvature.
constexpr double kWidthTolerance = 0.04;

/// `widths` has one for each of the image's axes.
void expect_point(Image& image, Point point, const std::vector<double>& widths) {
  ASSERT_EQ(image.axes.size(), widths.size());
  const std::vector<Profile> profiles = image.profiles(point);
  for (std::size_t axis = 0; axis < widths.size(); ++axis) {
    SCOPED_TRACE(text("along {}, of the point at {}, {}, {}", image.axes[axis].name, point.x, point.y, point.z));
    EXPECT_NEAR(profiles[axis].centre, image.cells_to(point, axis), kPositionTolerance);
    EXPECT_NEAR(profiles[axis].width * image.cell(axis) / widths[axis], 1, kWidthTolerance);
  }
}

class Points : public StageTest {
 protected:
  Image focus(const std::string& method, const std::string& options, const Array& input) {
    const Lowering lowering =
        lower(text("[[stage]]\ntype = 'focus'\nmethod = '{}'\n{}", method, options), input.spec, arrays_);
    EXPECT_EQ(lowering.warnings, std::vector<std::string>{});
    return {run(engine(), lowering, input, {}), lowering.result().axes};
  }

  /// Simulates time samples first. `shape` is that of the traces.
  Image focus(const std::string& method, std::string options, const Experiment& experiment, Shape shape,
              const Recording& recording) {
    shape.push_back(recording.samples);
    options += text("sample_rate = {}\nstart_time = {}\ncarrier = {}\n{}", recording.sample_rate, recording.start_time,
                    recording.carrier.value_or(0), kBand);
    return focus(method, options,
                 {{shape, recording.carrier ? kComplex64 : kFloat32}, time_samples(experiment, kPulse, recording)});
  }

  std::string numbers(const char* key, const Shape& shape, const std::vector<double>& values) {
    return text("{} = {}\n", key, arrays_.add({{shape, kFloat64}, {values.begin(), values.end()}}));
  }

  std::string positions(const char* key, Shape shape, const std::vector<Point>& points) {
    shape.push_back(3);
    return numbers(key, shape, simulate::coordinates_of(points));
  }
};

/// Two points under 160 traces, 0.5 mm apart.
Experiment line_scan(double sine_deviation) {
  Experiment experiment = pulse_echo({0}, simulate::evenly(0, 0.0795, 160), sine_deviation);
  experiment.scatterers = {{{0.0321, 0, 0.0302}}, {{0.04485, 0, 0.05037}}};
  return experiment;
}

TEST_P(Points, StoltFocusesALineOfRealOrIqTraces) {
  const Experiment experiment = line_scan(0.15);
  // The carrier is not the pulse's frequency, and makes no whole number of turns by the start.
  for (const Recording& recording : {Recording{256, 4e6, 25.3e-6}, Recording{128, 2e6, 25.3e-6, 0.9e6}}) {
    Image image = focus("stolt", "spacing = 0.5e-3\nspeed = 1500\n", experiment, {160}, recording);
    for (const auto& [point, strength] : experiment.scatterers)
      expect_point(image, point, {lateral_width(0.15), axial_width()});
  }
}

TEST_P(Points, StoltFocusesUnderFasterAndSlowerLayers) {
  Experiment experiment = line_scan(0.12);
  experiment.medium = {{kWater, 2400, 1900}, {0.035, 0.025}};
  experiment.scatterers = {{{0.0321, 0, 0.0252}}, {{0.04485, 0, 0.04837}}, {{0.0382, 0, 0.0701}}};
  Image image =
      focus("stolt",
            "spacing = 0.5e-3\nspeed = [1500, 2400, 1900]\nthickness = [0.035, 0.025]\n" + range("z", 0.02, 0.08, 201),
            experiment, {160}, {320, 4e6, 20e-6});
  for (std::size_t layer = 0; layer < 3; ++layer) {
    expect_point(image, experiment.scatterers[layer].position,
                 {lateral_width(0.12), axial_width(experiment.medium.speeds[layer])});
  }
}

TEST_P(Points, StoltFocusesAPlaneOfTraces) {
  Experiment experiment = pulse_echo(simulate::evenly(0, 0.0282, 48), simulate::evenly(0, 0.0275, 56), 0.15);
  const Point point{0.01315, 0.0148, 0.03012};
  experiment.scatterers = {{point}};
  Image image = focus("stolt", "spacing = [0.6e-3, 0.5e-3]\nspeed = 1500\npad = 1.25\n" + range("z", 0.027, 0.033, 16),
                      experiment, {48, 56}, {40, 2e6, 34e-6, 1e6});
  expect_point(image, point, {lateral_width(0.15), lateral_width(0.15), axial_width()});
}

TEST_P(Points, StoltFocusesRaysOfUpTo60Degrees) {
  constexpr double kAngle = kPi / 3;
  const double sine = std::sin(kAngle);
  Experiment experiment = pulse_echo({0}, simulate::evenly(0, 0.0717, 479), 1);
  experiment.beam = [sine](double given) { return given < sine ? obliquity(given, 1) : 0; };
  const Point point{0.03604, 0, 0.02007};
  experiment.scatterers = {{point}};
  Image image = focus("stolt", "spacing = 0.15e-3\nspeed = 1500\n" + range("z", 0.016, 0.024, 41), experiment, {479},
                      {160, 4e6, 20e-6});
  // Depth's wavenumber is 2 f cos / speed, and now the cosine varies as much as f does. A Gaussian of the same variance
  // stands in for their product.
  const double mean_cosine = (kAngle / sine + std::cos(kAngle)) / 2;
  const double mean_square = (1 - sine * sine / 3) * (1 + std::pow(kPulse.spread / kPulse.frequency, 2));
  const double deviation = 2 / kWavelength * std::sqrt(mean_square - mean_cosine * mean_cosine);
  expect_point(image, point, {sinc_width(4 * sine / kWavelength), gaussian_width(deviation)});
}

TEST_P(Points, StoltAndBackprojectionAgreeOnPosition) {
  const Experiment experiment = line_scan(0.15);
  const Recording recording{256, 4e6, 25.3e-6};
  const std::string both = "speed = 1500\n" + range("z", 0.025, 0.055, 101);
  std::vector<Point> elements;
  for (const simulate::Trace& trace : experiment.traces) elements.push_back(trace.rx);
  Image migrated = focus("stolt", both + "spacing = 0.5e-3\n", experiment, {160}, recording);
  Image summed = focus("backproject", both + range("x", 0, 0.0795, 160) + positions("rx", {160}, elements), experiment,
                       {160}, recording);
  for (const auto& [point, strength] : experiment.scatterers) {
    const std::vector<Profile> by_stolt = migrated.profiles(point);
    const std::vector<Profile> by_sum = summed.profiles(point);
    for (const std::size_t axis : {0, 1}) {
      EXPECT_NEAR(by_stolt[axis].centre, by_sum[axis].centre, kPositionTolerance);
    }
  }
}

TEST_P(Points, BackprojectionCompoundsPlaneWaves) {
  // The receivers that f_number = 2.5 lets in, and the waves, both have sines up to this.
  const double sine = std::sin(std::atan(1 / (2 * 2.5)));
  const Point point{0.00213, 0, 0.05007};
  Experiment experiment{{{kWater}}, {{point}}};
  std::vector<Point> elements;
  for (const double x : simulate::evenly(-0.016, 0.016, 129)) elements.push_back({x, 0, 0});
  std::vector<Point> directions;
  std::vector<double> delays;
  // Each of 9 waves is in the middle of a ninth of the span.
  for (const double across : simulate::evenly(-sine * 8 / 9, sine * 8 / 9, 9)) {
    directions.push_back({across, 0, std::sqrt(1 - across * across)});
    delays.push_back(0.016 * std::abs(across) / kWater);
    for (const Point rx : elements)
      experiment.traces.push_back({.rx = rx, .tx_direction = directions.back(), .tx_delay = delays.back()});
  }
  Image image = focus("backproject",
                      "speed = 1500\nf_number = 2.5\n" + positions("rx", {129}, elements) +
                          positions("tx_direction", {9, 1}, directions) + numbers("tx_delay", {9, 1}, delays) +
                          range("x", -0.002, 0.006, 21) + range("z", 0.047, 0.053, 21),
                      experiment, {9, 129}, {96, 4e6, 58e-6});
  expect_point(image, point, {squared_sinc_width(2 * sine / kWavelength), axial_width()});
}

TEST_P(Points, BackprojectionFocusesAVolumeInABowl) {
  const Point point{0.00213, -0.00108, 0.00156};
  const std::vector<Point> sources = simulate::bowl(0.06, 8, 3);
  const std::vector<Point> receivers = simulate::bowl(0.06, 8, 5);
  Experiment experiment{{{kWater}}, {{point}}};
  for (const Point tx : sources) {
    for (const Point rx : receivers) experiment.traces.push_back({rx, tx});
  }
  Image image = focus("backproject",
                      "speed = 1500\n" + positions("tx", {24, 1}, sources) + positions("rx", {40}, receivers) +
                          range("x", 0.001, 0.003, 17) + range("y", -0.002, 0, 15) + range("z", 0, 0.003, 13),
                      experiment, {24, 40}, {48, 2e6, 67e-6, 1e6});
  // Any one component of a sphere's directions is evenly spread: here from -1 to 1 across, and from 0 to 1 along z.
  const double across = squared_sinc_width(2 / kWavelength);
  // Along z the mean wavenumber is f / speed, so the band widens their spread too. Variances add.
  const double deep =
      1 / std::hypot(1 / squared_sinc_width(1 / kWavelength), 1 / gaussian_width(kPulse.spread / kWater));
  expect_point(image, point, {across, across, deep});
}

TEST_P(Points, BackprojectionFocusesRadarFromOrbit) {
  constexpr double kLight = 299792458;
  constexpr double kGround = 400e3;
  constexpr double kHeight = 570e3;
  constexpr Index kPulses = 64;
  constexpr Index kFrequencies = 96;
  constexpr double kPulseStep = 200;
  constexpr double kFrequencyStep = 3e6;
  const Point point{3.13, -2.21, 0};
  Experiment experiment{{{kLight}}, {{point}}};
  std::vector<Point> antenna;
  std::vector<double> ranges;
  for (const double y : simulate::evenly(-kPulseStep * (kPulses - 1) / 2, kPulseStep * (kPulses - 1) / 2, kPulses)) {
    antenna.push_back({-kGround, y, kHeight});
    ranges.push_back(std::hypot(kGround, y, kHeight));
    experiment.traces.push_back({.rx = antenna.back(), .reference_range = ranges.back()});
  }
  const std::vector<double> band = simulate::evenly(9.5e9, 9.5e9 + kFrequencyStep * (kFrequencies - 1), kFrequencies);
  Image image = focus("backproject",
                      text("speed = {}\nfrequency = [{}, {}]\n", kLight, band.front(), band.back()) +
                          positions("rx", {kPulses}, antenna) + numbers("reference_range", {kPulses}, ranges) +
                          range("x", -5, 5, 51) + range("y", -5, 5, 41),
                      {{{kPulses, kFrequencies}, kComplex64}, frequency_samples(experiment, band)});
  // Along the track, wavenumbers span 2 f / c times the angle flown. Across it, the ground has its share of 2 B / c.
  const double slant = std::hypot(kGround, kHeight);
  expect_point(image, point,
               {sinc_width((band.front() + band.back()) / kLight * kPulses * kPulseStep / slant),
                sinc_width(2 * kFrequencies * kFrequencyStep / kLight * kGround / slant)});
}

REFOCAL_ON_EACH_BACKEND(Points);

}  // namespace
}  // namespace refocal::test
