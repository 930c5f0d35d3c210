// The angular spectrum's default padding, against the integral that defines it.

#include <numbers>

#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

/// With this wavelength, lengths in the tests are in wavelengths.
std::string free_space_table(double dy, double dx, const std::string& distance) {
  return text(
      "[[stage]]\ntype = 'focus'\nmethod = 'angular-spectrum'\nwavelength = 1\nspacing = [{}, {}]\ndistance = {}\n", dy,
      dx, distance);
}

/// The midpoint rule over the frequencies from 0 to Nyquist's. An axis of one sample has only frequency 0.
struct HalfBand {
  std::vector<double> sines_squared;
  /// For each offset in samples, a weight for each frequency.
  std::vector<std::vector<double>> weights;

  HalfBand(Index samples, double spacing) : weights(samples) {
    const Index nodes = samples == 1 ? 1 : 800;
    for (Index node = 0; node < nodes; ++node) {
      const double cycles = samples == 1 ? 0 : (static_cast<double>(node) + 0.5) / static_cast<double>(2 * nodes);
      sines_squared.push_back(std::pow(cycles / spacing, 2));
      for (Index offset = 0; offset < samples; ++offset) {
        weights[offset].push_back(std::cos(2 * std::numbers::pi * cycles * static_cast<double>(offset)) /
                                  static_cast<double>(nodes));
      }
    }
  }
};

/// The inverse Fourier integral of the transfer function, at offsets from 0 on.
Array impulse_response_by_integral(const Shape& frame, double dy, double dx, double distance) {
  const HalfBand y(frame[0], dy);
  const HalfBand x(frame[1], dx);
  Array response{{frame, kComplex128}, std::vector<Number>(element_count(frame))};
  std::vector<Number> gains(x.sines_squared.size());
  for (std::size_t ky = 0; ky < y.sines_squared.size(); ++ky) {
    for (std::size_t kx = 0; kx < gains.size(); ++kx) {
      const double square = 1 - y.sines_squared[ky] - x.sines_squared[kx];
      gains[kx] = std::polar(std::exp(-2 * std::numbers::pi * std::abs(distance) * std::sqrt(std::max(-square, 0.0))),
                             2 * std::numbers::pi * distance * (std::sqrt(std::max(square, 0.0)) - 1));
    }
    for (Index column = 0; column < frame[1]; ++column) {
      Number sum;
      for (std::size_t kx = 0; kx < gains.size(); ++kx) sum += gains[kx] * x.weights[column][kx];
      for (Index row = 0; row < frame[0]; ++row) response.values[row * frame[1] + column] += sum * y.weights[row][ky];
    }
  }
  return response;
}

Number border_mean_of(const Array& frame) {
  const Shape& shape = frame.spec.shape;
  Number sum;
  double count = 0;
  for (Index i = 0; i < frame.spec.elements(); ++i) {
    const auto is_end = [](Index index, Index size) { return size > 1 && (index == 0 || index == size - 1); };
    if (!is_end(i / shape[1], shape[0]) && !is_end(i % shape[1], shape[1])) continue;
    sum += frame.values[i];
    ++count;
  }
  return sum / count;
}

/// Without the background, which would hide errors.
Array scattered_by_integral(const Array& frame, double dy, double dx, double distance) {
  const Index width = frame.spec.shape[1];
  const Array response = impulse_response_by_integral(frame.spec.shape, dy, dx, distance);
  const Number level = border_mean_of(frame);
  Array result{response.spec, std::vector<Number>(frame.values.size())};
  for (Index to = 0; to < frame.spec.elements(); ++to) {
    for (Index from = 0; from < frame.spec.elements(); ++from) {
      result.values[to] +=
          (frame.values[from] - level) *
          response.values[std::abs(to / width - from / width) * width + std::abs(to % width - from % width)];
    }
  }
  return result;
}

class FreeSpaceFocus : public StageTest {
 protected:
  /// Plane waves up to 0.8 of Nyquist's frequency on a background. They do not fade towards the edges.
  Array waves(const Shape& shape, DType dtype) {
    Array frame{{shape, dtype}, std::vector<Number>(element_count(shape), Number(3, dtype.complex ? -2 : 0))};
    for (int wave = 0; wave < 40; ++wave) {
      const auto frequency = [&] {
        return 0.8 * std::numbers::pi * static_cast<double>(random_.between(-99, 99)) / 99;
      };
      const double ky = frequency();
      const double kx = frequency();
      const Number amplitude(random_.normal(), random_.normal());
      for (Index i = 0; i < frame.spec.elements(); ++i) {
        const Shape at = position_of(i, shape);
        const Number value =
            amplitude * std::polar(1.0, ky * static_cast<double>(at.end()[-2]) + kx * static_cast<double>(at.back()));
        frame.values[i] += dtype.complex ? value : value.real();
      }
    }
    return Array::from_bytes(frame.spec, frame.bytes().data());
  }

  /// Each distance alone, and all of them as a stack.
  void expect_integral(const Shape& shape, DType dtype, double dy, double dx, const std::vector<double>& distances) {
    const Array frame = waves(shape, dtype);
    const Array stack = run(free_space_table(dy, dx, list_of(distances)), frame);
    const Number level = border_mean_of(frame);
    auto next_plane = stack.values.begin();
    for (const double distance : distances) {
      const Array expected = scattered_by_integral(frame, dy, dx, distance);
      const Array alone = run(free_space_table(dy, dx, text("{}", distance)), frame);
      const Array plane{alone.spec, {next_plane, next_plane + frame.spec.elements()}};
      next_plane += frame.spec.elements();
      for (Array result : {alone, plane}) {
        for (Number& value : result.values) value -= level;
        EXPECT_LE(relative_error(result, expected), 2e-3)
            << frame.spec.describe() << ", " << dy << " by " << dx << ", to " << distance;
      }
    }
  }
};

TEST_P(FreeSpaceFocus, HoldsOnBothSidesOfTheDistancesAtWhichAxesBecomeFar) {
  // Those are about 2,950 for y and 3,800 for x.
  expect_integral({19, 26}, kFloat32, 5.45, 5.45, {0, 5, -300, 2850, -3050, 3700, 3900, -12000});
  expect_integral({24, 24}, kComplex128, 1, 1, {-20, 85, 95, -300});
}

TEST_P(FreeSpaceFocus, HoldsWhereOnlyOneAxisWouldAlias) {
  expect_integral({20, 17}, kComplex64, 8, 2, {100, -1500, 2500});
  expect_integral({17, 20}, kFloat64, 2, 8, {-700});
}

TEST_P(FreeSpaceFocus, HoldsForSteepAndEvanescentWaves) {
  expect_integral({22, 20}, kComplex64, 0.29, 0.29, {0, 0.2, -0.7, 0.9, -6});
  expect_integral({24, 24}, kComplex64, 0.57, 0.57, {2, -30});
  expect_integral({16, 20}, kFloat32, 1.5, 0.4, {-3});
}

TEST_P(FreeSpaceFocus, TakesARowOrAColumnAsTheSameAllAlongTheOtherAxis) {
  expect_integral({1, 40}, kFloat32, 1e-3, 3, {50, -1000, 3000});
  expect_integral({33, 1}, kComplex64, 3, 1, {-50, 3000});
  expect_integral({3, 4}, kComplex64, 2, 2, {10, -600});
  const Array samples = Array::random({{3, 1, 1}, kComplex64}, random_);
  EXPECT_TRUE(matches(run(free_space_table(1e-6, 1e-6, "5"), samples), samples));
}

TEST_P(FreeSpaceFocus, HoldsRelativeToTheInputWhereNearlyAllLightLeavesATinyFrame) {
  for (const Shape& shape : {Shape{1, 2}, Shape{2, 2}, Shape{3, 3}, Shape{2, 5}}) {
    const Array frame = waves(shape, kComplex128);
    const Number level = border_mean_of(frame);
    for (const double distance : {10.0, 60.0, -150.0}) {
      const Array result = run(free_space_table(1.5, 1.5, text("{}", distance)), frame);
      const Array expected = scattered_by_integral(frame, 1.5, 1.5, distance);
      double error = 0;
      double input = 0;
      for (std::size_t i = 0; i < frame.values.size(); ++i) {
        error += std::norm(result.values[i] - level - expected.values[i]);
        input += std::norm(frame.values[i] - level);
      }
      EXPECT_LE(std::sqrt(error / input), 2e-3) << frame.spec.describe() << " to " << distance;
    }
  }
}

TEST_P(FreeSpaceFocus, SpreadsAGaussianBeamAtAnyDistance) {
  constexpr double kSpacing = 50;
  constexpr double kWaist = 4 * kSpacing;
  const auto beam = [](double distance) {
    const Number spread(1, distance / (std::numbers::pi * kWaist * kWaist));
    Array field{{{48, 61}, kComplex64}};
    for_each_position({{-18, 48}, {-40, 61}}, [&](const Shape& at) {
      field.values.push_back(std::exp(-std::pow(std::hypot(at[0], at[1]) * kSpacing / kWaist, 2) / spread) / spread);
    });
    return field;
  };
  for (const double distance : {1e5, -1e6, 1e8, -1e10}) {
    EXPECT_LE(
        relative_error(run(free_space_table(kSpacing, kSpacing, text("{}", distance)) + "band_limit = true", beam(0)),
                       beam(distance)),
        1e-4)
        << distance;
  }
}

TEST_P(FreeSpaceFocus, GivesEachFrameItsOwnBackgroundHoweverItIsCut) {
  Array frames = Array::random({{3, 9, 14}, {Scalar::int16}}, random_);
  for (Index i = 0; i < frames.spec.elements(); ++i) {
    const Index level = 1000 * (i / (9 * 14));
    frames.values[i] = static_cast<double>(level + (i < 9 * 14 ? 7 : random_.between(-99, 99)));
  }
  for (const char* distance : {"3", "[-20, 150, 4000]"}) {
    const std::vector<Array> results = run_however_cut(free_space_table(1.5, 2, distance), frames);
    EXPECT_GT(plan_.passes.size(), 1U);
    for (const Array& result : results) {
      EXPECT_TRUE(matches(result, results[0])) << distance;
      const std::span uniform(result.values.data(), result.values.size() / 3);
      EXPECT_TRUE(std::ranges::all_of(uniform, [](Number value) { return std::abs(value - 7.0) < 1e-5; }));
    }
  }
}

TEST_P(FreeSpaceFocus, ReportsANonFiniteSampleAndSparesOtherFrames) {
  Array frames = waves({2, 8, 8}, kFloat32);
  frames.at({0, 0, 3}) = std::nan("");
  Array result = run(free_space_table(2, 2, "500"), frames);
  EXPECT_TRUE(report_.diagnostics.has(kSpreadNonFinite));
  EXPECT_TRUE(std::isnan(result.at({0, 5, 5}).real()) && std::isfinite(result.at({1, 5, 5}).real()));
}

REFOCAL_ON_EACH_BACKEND(FreeSpaceFocus);

TEST(FreeSpacePadding, IsLittleMoreThanLightCanMove) {
  const auto widest = [](const std::string& distance) {
    NamedArrays arrays;
    Index size = 0;
    for (const ArraySpec& array :
         lower(free_space_table(5, 5, distance), {{1024, 1024}, kFloat32}, arrays).graph.arrays) {
      if (array.rank() > 0) size = std::max(size, array.shape.back());
    }
    return size;
  };
  // Light moves by a sample in 50 wavelengths.
  EXPECT_LE(widest("1000"), 1024 + 20 + 80);
  EXPECT_LE(widest("-15000"), 1024 + 300 + 120);
  EXPECT_EQ(widest("1e9"), 2048);
}

}  // namespace
}  // namespace refocal::test
