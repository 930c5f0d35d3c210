#include "tests/support/echo_reference.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "tests/support/reference.hpp"

namespace refocal::test::reference {
namespace {

constexpr int kNodes = 800;

Number turn(double turns) { return std::polar(1.0, 2 * std::numbers::pi * turns); }

struct Node {
  double frequency;
  /// The analytic signal's spectrum there, times the width that the node stands for.
  Number value;
};

/// The mean of a trace's quiet blocks, as the manual defines it.
double baseline(std::span<const Number> trace, double (*part)(Number)) {
  const std::size_t count = std::clamp<std::size_t>(trace.size() / 8, 1, 16);
  std::vector<std::span<const Number>> blocks;
  std::vector<double> means;
  std::vector<double> unrest;
  for (std::size_t left = count; left > 0; --left) {
    const std::span<const Number> block = blocks.emplace_back(trace.first((trace.size() + left - 1) / left));
    trace = trace.subspan(block.size());
    const auto size = static_cast<double>(block.size());
    const double mean = means.emplace_back(part(std::reduce(block.begin(), block.end())) / size);
    double squares = 0;
    for (const Number sample : block) squares += std::pow(part(sample) - mean, 2);
    unrest.push_back(std::sqrt(squares / size));
  }
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<double> distances = means;
    for (double& distance : distances) distance = std::abs(distance - means[i]);
    std::ranges::sort(distances);
    unrest[i] += distances[2 * i < count ? count / 4 : (count + 4) / 8];
  }
  std::vector<double> of_pairs;
  for (std::size_t i = 1; i < count; ++i) of_pairs.push_back(std::max(unrest[i - 1], unrest[i]));
  double limit = 2 * 16 * std::ranges::min(unrest);
  for (const double pair : of_pairs) limit = std::min(limit, 2 * pair);
  const auto weight_of = [limit](double own) { return own > limit ? std::pow(limit / own, 4) : 1; };
  std::vector<double> weights{0};
  for (const double pair : of_pairs) weights.push_back(weight_of(pair));
  weights.push_back(0);
  double sum = 0;
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    for (double place = 0.5; const Number sample : blocks[i]) {
      const double u = place++ / static_cast<double>(blocks[i].size());
      const double weight = std::lerp(weights[i], weights[i + 1], u * u * (3 - 2 * u)) + weight_of(16 * unrest[i]);
      sum += weight * part(sample);
      total += weight;
    }
  }
  return sum / total;
}

std::vector<Number> without_baselines(const Array& input, const Recording& recording) {
  std::vector<Number> values = input.values;
  if (!recording.demean || recording.carrier != 0) return values;
  const auto samples = static_cast<std::size_t>(input.spec.shape.back());
  for (std::size_t first = 0; first < values.size(); first += samples) {
    const std::span<Number> trace = std::span(values).subspan(first, samples);
    const Number level(baseline(trace, [](Number x) { return x.real(); }),
                       baseline(trace, [](Number x) { return x.imag(); }));
    for (Number& sample : trace) sample -= level;
  }
  return values;
}

/// For an integral over the band from `lowest` on. The nodes crowd at its start, where a wavenumber may have a root.
std::vector<Node> analytic_spectrum(std::span<const Number> trace, bool complex, const Recording& recording,
                                    double lowest) {
  const double half = recording.rate / 2;
  const auto [low, high, taper] =
      recording.band.value_or(std::array{complex ? recording.carrier - half : 0, recording.carrier + half, 0.0});
  const double first = std::max(low, lowest);
  std::vector<Node> nodes;
  for (int node = 0; node < kNodes && first < high; ++node) {
    const double u = (node + 0.5) / kNodes;
    const double frequency = first + (high - first) * u * u;
    const double inside = taper > 0 ? std::min(std::min(frequency - low, high - frequency) / taper, 1.0) : 1;
    const Number step = turn((recording.carrier - frequency) / recording.rate);
    Number sum = 0;
    for (std::size_t i = trace.size(); i-- > 0;) sum = sum * step + trace[i];
    nodes.push_back({frequency, sum * turn((recording.carrier - frequency) * recording.start) * (complex ? 1.0 : 2.0) /
                                    recording.rate * std::pow(std::sin(std::numbers::pi / 2 * inside), 2) *
                                    (2 * (high - first) * u / kNodes)});
  }
  return nodes;
}

/// Pads with zeros or crops, at the ends.
Array resized(Array input, const Shape& shape) {
  Array result{{shape, input.spec.dtype}, std::vector<Number>(element_count(shape))};
  Shape common = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) common[axis] = std::min(shape[axis], input.spec.shape[axis]);
  for_each_position(whole(common), [&](const Shape& position) { result.at(position) = input.at(position); });
  return result;
}

/// One lateral wavenumber's image. `across` is its square, in cycles a metre.
void descend(std::span<const Number> trace, bool complex, double across, const Stolt& options,
             std::vector<Number>& image) {
  std::vector<std::vector<Node>> by_layer;
  for (double fastest = 0; const double speed : options.speeds) {
    fastest = std::max(fastest, speed);
    by_layer.push_back(analytic_spectrum(trace, complex, options.recording, std::sqrt(across) * fastest / 2));
  }
  for (const double depth : options.depths) {
    std::vector<double> parts;
    double left = depth;
    for (const double thickness : options.thicknesses) {
      if (left < thickness) break;
      parts.push_back(thickness);
      left -= thickness;
    }
    parts.push_back(left);
    Number sum = 0;
    for (const auto& [frequency, value] : by_layer[parts.size() - 1]) {
      double turns = 0;
      for (std::size_t layer = 0; layer < parts.size(); ++layer) {
        turns += parts[layer] * std::sqrt(std::pow(2 * frequency / options.speeds[layer], 2) - across);
      }
      sum += value * turn(turns);
    }
    image.push_back(sum);
  }
}

double distance(const Position& from, const Position& to) {
  return std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]);
}

bool sees(const Position& element, double f_number, const Position& p) {
  const double aside = std::max(std::abs(p[0] - element[0]), std::abs(p[1] - element[1]));
  return f_number == 0 || 2 * f_number * aside <= p[2] - element[2] + 1e-6 * (distance({}, p) + distance({}, element));
}

}  // namespace

std::pair<Array, Array> with_and_without_offsets(const ArraySpec& spec, Random& random) {
  Array plain{spec};
  Array raised{spec};
  for (Index i = 0; i < spec.elements(); ++i) {
    const Index sample = random.between(-20, 20);
    plain.values.emplace_back(sample);
    raised.values.emplace_back(sample + 8'000'000 + i / spec.shape.back() * 1001);
  }
  return {raised, plain};
}

Array bangs(Index samples) {
  Array traces{{{4, samples}, {Scalar::float32}}};
  for_each_position(whole(traces.spec.shape), [&](const Shape& at) {
    const double time = static_cast<double>(at[1]) / static_cast<double>(samples);
    const std::array<double, 4> kinds{std::exp(-std::pow(100 * time - 2, 2)), std::exp(-std::pow(20 * time - 2, 2)),
                                      time < 0.22 ? 1.0 : 0.0, std::exp(-20 * time)};
    traces.values.emplace_back(static_cast<float>(1000 * kinds.at(at[0])));
  });
  return traces;
}

Array focus(const Array& input, const Stolt& options) {
  const std::size_t first_axis = input.spec.rank() - 1 - options.padded.size();
  Shape shape = input.spec.shape;
  std::ranges::copy(options.padded, shape.begin() + static_cast<Index>(first_axis));
  Array spectra = resized({input.spec, without_baselines(input, options.recording)}, shape);
  for (std::size_t i = 0; i < options.padded.size(); ++i) spectra = fourier(spectra, first_axis + i, -1);

  Array image{spectra.spec};
  image.spec.shape.back() = std::ssize(options.depths);
  std::span<const Number> rest = spectra.values;
  for_each_position(whole({shape.begin(), shape.end() - 1}), [&](const Shape& position) {
    double across = 0;
    for (std::size_t i = 0; i < options.padded.size(); ++i) {
      const Index bin = std::min(position[first_axis + i], options.padded[i] - position[first_axis + i]);
      across += std::pow(static_cast<double>(bin) / static_cast<double>(options.padded[i]) / options.spacing[i], 2);
    }
    descend(rest.first(shape.back()), input.spec.dtype.complex, across, options, image.values);
    rest = rest.subspan(shape.back());
  });
  for (std::size_t i = 0; i < options.padded.size(); ++i) image = fourier(image, first_axis + i, 1);
  for (Number& value : image.values) value /= static_cast<double>(element_count(options.padded));
  shape = input.spec.shape;
  shape.back() = std::ssize(options.depths);
  return resized(image, shape);
}

std::vector<Number> focus(const Array& input, const Backprojection& options) {
  const Index samples = input.spec.shape.back();
  const std::size_t traces = input.values.size() / samples;
  const std::vector<Number> values = options.frequencies ? input.values : without_baselines(input, options.recording);
  std::vector<Number> image(traces / options.shots.size() * options.points.size());
  for (std::size_t index = 0; index < traces; ++index) {
    const Shot& shot = options.shots[index % options.shots.size()];
    const std::span<const Number> trace = std::span(values).subspan(index * samples, samples);
    std::vector<Node> nodes;
    if (!options.frequencies) nodes = analytic_spectrum(trace, input.spec.dtype.complex, options.recording, -1e300);
    for (Index i = 0; options.frequencies && i < samples; ++i) {
      const double share = static_cast<double>(i) / static_cast<double>(std::max<Index>(samples - 1, 1));
      nodes.push_back({std::lerp(options.frequencies->front(), options.frequencies->back(), share),
                       trace[i] / static_cast<double>(samples)});
    }
    Number* pixel = &image[index / options.shots.size() * options.points.size()];
    for (const Position& p : options.points) {
      const double out =
          options.plane_waves ? p[0] * shot.tx[0] + p[1] * shot.tx[1] + p[2] * shot.tx[2] : distance(shot.tx, p);
      const double time = (out + distance(shot.rx, p) - 2 * shot.reference_range) / options.speed + shot.delay;
      const double sample = (time - options.recording.start) * options.recording.rate;
      const bool recorded =
          options.frequencies || (sample >= -1e-3 && sample <= static_cast<double>(samples - 1) + 1e-3);
      if (recorded && sees(shot.rx, options.f_number, p) && sees(shot.tx, options.tx_f_number, p)) {
        for (const auto& [frequency, value] : nodes) *pixel += shot.weight * value * turn(frequency * time);
      }
      ++pixel;
    }
  }
  return image;
}

}  // namespace refocal::test::reference
