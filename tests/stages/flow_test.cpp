// clutter and doppler.

#include <numbers>

#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

using Course = std::vector<Number>;

constexpr const char* kClutter = "[[stage]]\ntype = 'clutter'\n";
constexpr const char* kDoppler = "[[stage]]\ntype = 'doppler'\n";
constexpr const char* kProbe = "prf = 5e3\nfrequency = 4e6\nspeed = 1500\n";

Number inner_product(const Course& a, const Course& b) {
  Number sum = 0;
  for (std::size_t n = 0; n < a.size(); ++n) sum += std::conj(a[n]) * b[n];
  return sum;
}

void subtract_span(Course& course, std::span<const Course> orthonormal) {
  for (const Course& vector : orthonormal) {
    const Number part = inner_product(vector, course);
    for (std::size_t n = 0; n < course.size(); ++n) course[n] -= part * vector[n];
  }
}

std::vector<Course> orthonormalised(std::vector<Course> vectors) {
  for (std::size_t k = 0; k < vectors.size(); ++k) {
    for (int round = 0; round < 2; ++round) subtract_span(vectors[k], std::span(vectors).first(k));
    const double norm = std::sqrt(inner_product(vectors[k], vectors[k]).real());
    for (Number& value : vectors[k]) value /= norm;
  }
  return vectors;
}

/// Ensembles that are built from their singular components, and what is left of them without the first few.
struct Decomposed {
  Array input;
  Array rest;

  Decomposed(const ArraySpec& spec, std::size_t axis, const std::vector<double>& singular_values, std::size_t rank,
             Random& random)
      : input{spec, Course(spec.elements())}, rest(input) {
    const Index frames = spec.shape[axis];
    const Index pixels = element_count(spec.shape, axis + 1, spec.rank());
    const auto random_vectors = [&](Index length) {
      std::vector<Course> vectors(singular_values.size());
      for (Course& vector : vectors) vector = Array::random({{length}, spec.dtype}, random).values;
      return orthonormalised(vectors);
    };
    for (Index first = 0; first < spec.elements(); first += frames * pixels) {
      const std::vector<Course> left = random_vectors(frames);
      const std::vector<Course> right = random_vectors(pixels);
      for (std::size_t k = 0; k < singular_values.size(); ++k) {
        for (Index i = 0; i < frames * pixels; ++i) {
          const Number value = singular_values[k] * left[k][i / pixels] * right[k][i % pixels];
          input.values[first + i] += value;
          if (k >= rank) rest.values[first + i] += value;
        }
      }
    }
  }
};

/// Calls `change` with each pixel's course along `axis`.
Array with_courses_changed(Array array, std::size_t axis, const std::function<void(Course&)>& change) {
  Region pixels = whole(array.spec.shape);
  pixels[axis].size = 1;
  for_each_position(pixels, [&](Shape at) {
    Course course;
    for (at[axis] = 0; at[axis] < array.spec.shape[axis]; ++at[axis]) course.push_back(array.at(at));
    change(course);
    for (at[axis] = 0; at[axis] < array.spec.shape[axis]; ++at[axis]) array.at(at) = course[at[axis]];
  });
  return array;
}

Array without_polynomial(const Array& input, std::size_t axis, int order) {
  const Index frames = input.spec.shape[axis];
  std::vector<Course> chebyshev(order + 1);
  for (int k = 0; k <= order; ++k) {
    for (const double time : evenly(-0.99, 1.98 / static_cast<double>(frames - 1), frames))
      chebyshev[k].emplace_back(std::cos(k * std::acos(time)));
  }
  const std::vector<Course> basis = orthonormalised(chebyshev);
  return with_courses_changed(input, axis, [&](Course& course) { subtract_span(course, basis); });
}

using Clutter = StageTest;

TEST_P(Clutter, SubtractsTheLargestSingularComponentsOfEachEnsemble) {
  for (const DType dtype : kWorkingTypes) {
    for (const auto& [shape, axis] : std::vector<std::pair<Shape, std::size_t>>{
             {{6, 5, 7}, 0}, {{3, 9, 11}, 1}, {{2, 2, 33, 4, 9}, 2}, {{70, 1100}, 0}, {{40, 6}, 0}}) {
      const std::size_t rank = random_.between(1, 3);
      const Decomposed job({shape, dtype}, axis, {4, 3, 2, 1.2, 1}, rank, random_);
      for (const Array& result : run_however_cut(text("{}rank = {}\naxis = {}", kClutter, rank, axis), job.input))
        EXPECT_TRUE(matches(result, job.rest)) << job.input.spec.describe();
    }
  }
}

TEST_P(Clutter, KeepsFlow80DecibelsUnderTheTissue) {
  // The tissue's components fall to just above those of the flow, which together have 1e-8 of its power.
  std::vector<double> singular_values{1, 0.1, 1e-2, 1e-3, 1e-4};
  singular_values.resize(30, 2e-5);
  for (const Shape& shape : {Shape{192, 40, 50}, Shape{32, 100, 100}}) {
    const Decomposed job({shape, kComplex64}, 0, singular_values, 5, random_);
    for (const EngineSettings& settings : {EngineSettings{}, EngineSettings{.device_memory = 2 * kMiB}}) {
      const double error = relative_error(run(text("{}rank = 5", kClutter), job.input, settings), job.rest);
      EXPECT_LE(error, 0.02);
      RecordProperty(text("error_{}", shape[0]), testing::PrintToString(error));
    }
  }
}

TEST_P(Clutter, KeepsThatFlowUnderStillTissueInALongEnsemble) {
  Array input = Array::random({{5000, 40}, kComplex64}, random_);
  input = with_courses_changed(input, 0, [&](Course& course) {
    const Number tissue = std::polar(1.4e4, random_.normal());
    for (Number& value : course) value += tissue;
  });
  const Array result = run(text("{}method = 'polynomial'\norder = 2", kClutter), input);
  EXPECT_LE(relative_error(result, without_polynomial(input, 0, 2)), 0.02);
}

TEST_P(Clutter, DecomposesALongBatchOnSeveralStreams) {
  const Decomposed job({{700, 12, 20}, kComplex64}, 1, {3, 2, 1}, 1, random_);
  for (const EngineSettings& settings : {EngineSettings{}, EngineSettings{.streams = 4, .chunk_bytes = 32 * kKiB}})
    EXPECT_TRUE(matches(run(text("{}rank = 1\naxis = 1", kClutter), job.input, settings), job.rest));
}

TEST_P(Clutter, SubtractsEachPixelsPolynomial) {
  for (const DType dtype : kWorkingTypes) {
    const Array input = Array::random({{14, 21, 45}, dtype}, random_);
    for (const auto& [axis, order] : {std::pair{0, 0}, {0, 3}, {1, 1}, {1, 17}, {2, 9}}) {
      const std::string toml = text("{}method = 'polynomial'\norder = {}\naxis = {}", kClutter, order, axis);
      for (const Array& result : run_however_cut(toml, input))
        EXPECT_TRUE(matches(result, without_polynomial(input, axis, order))) << toml;
    }
  }
}

TEST_P(Clutter, LetsANanSpoilOnlyItsPixel) {
  for (const char* keys : {"rank = 2", "method = 'polynomial'\norder = 1"}) {
    Array input = Decomposed({{8, 50}, kComplex64}, 0, {4, 3, 2, 1}, 0, random_).input;
    Array blanked = input;
    input.at({3, 7}) = std::nan("");
    input.at({0, 40}) = {0, std::numeric_limits<double>::infinity()};
    for (Index frame = 0; frame < 8; ++frame) blanked.at({frame, 7}) = blanked.at({frame, 40}) = 0;
    Array expected = run(text("{}{}", kClutter, keys), blanked);
    for (Index frame = 0; frame < 8; ++frame) expected.at({frame, 7}) = expected.at({frame, 40}) = std::nan("");
    for (const Array& result : run_however_cut(text("{}{}", kClutter, keys), input))
      EXPECT_TRUE(matches(result, expected)) << keys;
  }
}

TEST_P(Clutter, TakesBlankEmptyFaintAndBrightEnsembles) {
  const std::string toml = text("{}rank = 1", kClutter);
  const Array blank{{{4, 6}, kFloat32}, Course(24)};
  EXPECT_EQ(run(toml, blank).values, blank.values);
  EXPECT_EQ(run(toml, {{{4, 0}, kFloat32}}).spec.shape, (Shape{4, 0}));
  for (const double scale : {1e-30, 1e30}) {
    const Decomposed job({{6, 20}, kComplex64}, 0, {2 * scale, scale}, 1, random_);
    EXPECT_TRUE(matches(run(toml, job.input), job.rest)) << scale;
  }
}

REFOCAL_ON_EACH_BACKEND(Clutter);

TEST(ClutterOptions, AreRefusedWithTheirCause) {
  expect_refusals("type = 'clutter'", {{8, 5000, 3}, kComplex64},
                  {{"", "needs rank"},
                   {"method = 'polynomial'", "needs order"},
                   {"order = 2", R"(order is for method = "polynomial")"},
                   {"method = 'polynomial'\nrank = 2", R"(rank is for method = "svd")"},
                   {"method = 'polynomial'\norder = 1.5", "order must be"},
                   {"rank = 8", "nothing of an ensemble of 8 frames"},
                   {"method = 'polynomial'\norder = 7", "nothing of an ensemble of 8 frames"},
                   {"rank = 1\naxis = -1", "nothing of an ensemble of 1 pixel"},
                   {"rank = 1\naxis = 1", "up to 4096 frames, not 5000"},
                   {"rank = 1\naxis = [0, 1]", "one axis"}});
}

/// The mean of x[n + lag] conj(x[n]) along axis 1 of four, and then over the part of a box that lies in the image.
Array autocorrelation(Array input, Index lag, const Shape& box) {
  const Shape& shape = input.spec.shape;
  Array result{{{shape[0], shape[2], shape[3]}, {input.spec.dtype.scalar}}};
  for_each_position(whole(result.spec.shape), [&](const Shape& at) {
    const Region terms = intersect(
        {{at[0], 1}, {0, shape[1] - lag}, {at[1] - (box[0] - 1) / 2, box[0]}, {at[2] - (box[1] - 1) / 2, box[1]}},
        whole(shape));
    Number sum = 0;
    for_each_position(terms, [&](const Shape& term) {
      sum += input.at({term[0], term[1] + lag, term[2], term[3]}) * std::conj(input.at(term));
    });
    result.values.push_back(sum / static_cast<double>(element_count(shape_of(terms))));
  });
  return result;
}

const std::vector<std::pair<std::string, Shape>> kBoxes{
    {"", {1, 1}}, {"smooth = 3", {3, 3}}, {"smooth = [4]", {1, 4}}, {"smooth = [20, 2]", {20, 2}}};

using Doppler = StageTest;

TEST_P(Doppler, GivesTheVelocityOfTheAutocorrelationsAngle) {
  for (const DType dtype : {kComplex64, kComplex128}) {
    const Array input = Array::random({{2, 11, 7, 19}, dtype}, random_);
    for (const auto& [smooth, box] : kBoxes) {
      const Index lag = random_.between(1, 10);
      Array expected = autocorrelation(input, lag, box);
      for (Number& value : expected.values)
        value = 1500 * 5e3 * std::arg(value) / (4 * std::numbers::pi * 4e6 * static_cast<double>(lag));
      for (const Array& result :
           run_however_cut(text("{}{}axis = 1\nlag = {}\n{}", kDoppler, kProbe, lag, smooth), input))
        EXPECT_TRUE(matches(result, expected)) << smooth << " at lag " << lag;
    }
  }
}

TEST_P(Doppler, GivesTheMeanPower) {
  for (const DType dtype : kWorkingTypes) {
    for (const Shape& shape : {Shape{2, 11, 7, 19}, Shape{2, 9000, 1, 1}}) {
      const Array input = Array::random({shape, dtype}, random_);
      for (const auto& [smooth, box] : kBoxes) {
        for (const Array& result : run_however_cut(text("{}estimate = 'power'\naxis = 1\n{}", kDoppler, smooth), input))
          EXPECT_TRUE(matches(result, autocorrelation(input, 0, box))) << smooth;
      }
    }
  }
}

TEST_P(Doppler, IsPositiveForAScattererThatNearsTheProbe) {
  constexpr double kVelocity = 0.12;
  Array traces{{{8, 1, 200}, kFloat32}};
  for (const double depth : evenly(5e-3, -kVelocity / 5e3, 8)) {
    for (const double time : evenly(-2 * depth / 1500, 1 / 20e6, 200))
      traces.values.emplace_back(std::exp(-std::pow(time / 5e-7, 2)) * std::cos(2 * std::numbers::pi * 4e6 * time));
  }
  const std::string toml = text(
      "[[stage]]\ntype = 'focus'\nmethod = 'backproject'\nsample_rate = 20e6\nspeed = 1500\nrx = [[0, 0, 0]]\n"
      "z = [4.9e-3, 5e-3]\n{}{}",
      kDoppler, kProbe);
  for (const Number velocity : run(toml, traces).values) EXPECT_NEAR(velocity.real(), kVelocity, 1e-3);
  const std::vector<Axis> axes = lower(toml, traces.spec, arrays_).result().axes;
  EXPECT_EQ(axes, (std::vector<Axis>{{"z", "m", {4.9e-3, 5e-3}}}));
}

TEST_P(Doppler, LetsANanSpoilOnlyTheBoxesThatHoldIt) {
  for (const double bad : {std::nan(""), std::numeric_limits<double>::infinity()}) {
    Array input = Array::random({{5, 9, 9}, kComplex64}, random_);
    input.at({4, 4, 0}) = bad;
    const Array result = run(text("{}{}smooth = 3", kDoppler, kProbe), input);
    EXPECT_EQ(std::ranges::count_if(result.values, [](Number value) { return std::isnan(value.real()); }), 6);
  }
}

REFOCAL_ON_EACH_BACKEND(Doppler);

TEST(DopplerOptions, AreRefusedWithTheirCause) {
  expect_refusals("type = 'doppler'", {{8, 5}, kFloat32},
                  {{kProbe, "needs complex frames"}, {"prf = 1\nspeed = 1", "needs frequency"}});
  expect_refusals(text("type = 'doppler'\n{}", kProbe), {{8, 5}, kComplex64},
                  {{"lag = 8", "at least 9 frames, but the ensemble has 8"},
                   {"smooth = 0", "smooth must be"},
                   {"smooth = [3, 3]", "smooth has 2 sizes, but the frames have 1 axis of pixels"}});
}

}  // namespace
}  // namespace refocal::test
