#include "stages/focus/stolt/slabs.hpp"

#include <algorithm>

#include "ops/fft/fused_fft.hpp"
#include "stages/focus/stolt/padding.hpp"

namespace refocal::stolt {
namespace {

Index padded_size(Index traces, double zeros) {
  // Such sizes are only weighed, and never run.
  constexpr double kEndless = 0x1p36;
  if (!(zeros < kEndless)) return static_cast<Index>(kEndless);
  return fast_size(traces + static_cast<Index>(std::ceil(zeros)));
}

Slab in_one_sweep(const Scan& scan, const Shape& traces) {
  Sweep sweep{scan, traces};
  for (const double spacing : std::span(scan.spacing).last(traces.size()))
    sweep.padded.push_back(padded_size(traces[sweep.padded.size()], traces_to_pad(scan, spacing)));
  return {{std::move(sweep)}};
}

/// The sweep along x of a scan whose depths are all in its last layer. Its traces are the depths that the sweep along y
/// gives, taken as times from that layer's top.
std::optional<Scan> second_sweep(const Scan& scan, double width) {
  const Band& band = scan.sampling.band;
  const double speed = scan.medium.speeds.back();
  const double top = scan.medium.top_of(scan.medium.thicknesses.size());
  Scan second{.spacing = {std::numeric_limits<double>::infinity(), scan.spacing[1]},
              .medium = {{speed}},
              .depths = scan.depths,
              .is_filtered = true};
  for (double& depth : second.depths) depth -= top;

  // A wave that is steep along y has a lower frequency in these traces.
  const double steepest = speed / (4 * scan.spacing[0]);
  const double low = std::sqrt(std::max(std::pow(std::max(band.low, 0.0), 2) - steepest * steepest, 0.0));
  const double guard = (band.high - low) / 16;
  const double rate = band.high - low + 2 * guard;

  // A point needs the times from its own to that of the farthest trace, as far as the record has them. Above depth 0
  // they are negative.
  const double across = 2 * width / speed;
  const double fade = ringing_time(band) + across / 2;
  const auto reach = [&](double time, double record) {
    return 2 * fade + (time < -fade ? time : std::max(time, std::min(std::hypot(std::max(time, 0.0), across), record)));
  };
  const auto [shallowest, deepest] = std::minmax(second.depths.front(), second.depths.back());
  const double time_to_top = scan.medium.time_at(top);
  const double start = -reach(-2 * shallowest / speed, time_to_top - std::min(scan.sampling.start, 0.0));
  const double end = reach(2 * deepest / speed, std::max(scan.sampling.end() - time_to_top, 0.0));
  const double samples = std::ceil((end - start) * rate) + 1;
  constexpr double kMaxSamples = 0x1p20;
  if (!(samples < kMaxSamples)) return std::nullopt;
  second.sampling = {.samples = static_cast<Index>(samples),
                     .rate = rate,
                     .start = start,
                     .band = {std::max(low - guard, 0.0), band.high + guard}};
  second.fades.fill(static_cast<Index>(fade * rate));
  return second;
}

/// For a plane whose depths are all in its last layer.
std::optional<Slab> in_two_sweeps(const Scan& scan, const Shape& traces) {
  const bool is_layered = !scan.medium.thicknesses.empty();
  const double aside = farthest_above(scan.medium);
  const double border = is_layered ? std::ceil(with_diffraction(2 * aside / scan.spacing[1])) : 0;
  const double zeros = traces_to_pad(scan, scan.spacing[1]);
  if (!(border < zeros)) return std::nullopt;
  const Index columns = is_layered ? padded_size(traces[1], 2 * border) : traces[1];
  std::optional<Scan> second = second_sweep(scan, (static_cast<double>(traces[1]) + border) * scan.spacing[1]);
  if (!second) return std::nullopt;

  Scan first = scan;
  first.defers_x = true;
  first.max_aside = aside;
  if (!is_layered) first.spacing[1] = std::numeric_limits<double>::infinity();
  first.depths.clear();
  const double top = scan.medium.top_of(scan.medium.thicknesses.size());
  for (Index i = 0; i < second->sampling.samples; ++i)
    first.depths.push_back(top + scan.medium.speeds.back() * second->sampling.time_of(static_cast<double>(i)) / 2);
  const Index rows = padded_size(traces[0], traces_to_pad(scan, scan.spacing[0]));
  return Slab{{{std::move(first), {traces[0], columns}, {rows, is_layered ? columns : 1}},
               {*std::move(second), {columns}, {padded_size(columns, zeros)}}},
              static_cast<Index>(border)};
}

/// A scan for each layer that the image enters, with that as its last. There are none if the layers are many.
std::vector<Scan> by_layer(const Scan& scan) {
  constexpr std::size_t kMaxSlabs = 4;
  std::vector<Scan> parts;
  for (auto first = scan.depths.begin(); first != scan.depths.end();) {
    if (parts.size() == kMaxSlabs) return {};
    const std::size_t layer = scan.medium.layer_at(*first);
    const auto end = std::partition_point(first, scan.depths.end(),
                                          [&](double depth) { return scan.medium.layer_at(depth) == layer; });
    Scan& part = parts.emplace_back(scan);
    part.depths.assign(first, end);
    part.medium.speeds.resize(layer + 1);
    part.medium.thicknesses.resize(layer);
    first = end;
  }
  return parts;
}

}  // namespace

std::vector<Slab> plan_slabs(const Scan& scan, const Shape& traces) {
  if (element_count(traces) == 0) return {{{{scan, traces, traces}}}};
  const double width = std::hypot(scan.spacing[1] * static_cast<double>(traces.back()),
                                  traces.size() > 1 ? scan.spacing[0] * static_cast<double>(traces[0]) : 0);
  if (traces.size() == 1) return {in_one_sweep(without_late_samples(scan, width), traces)};
  const auto narrowed = [=](const Scan& part) { return without_far_waves(without_late_samples(part, width), width); };
  const std::vector<Slab> whole{in_one_sweep(narrowed(scan), traces)};

  // Each further sweep interpolates again and moves the data again, so it must save much.
  constexpr double kMinSaving = 2;
  const double whole_work = work_of(whole);
  std::vector<Slab> slabs;
  for (const Scan& layer : by_layer(scan)) {
    const Scan part = narrowed(layer);
    Slab& slab = slabs.emplace_back(in_one_sweep(part, traces));
    std::optional<Slab> split = in_two_sweeps(part, traces);
    if (split && kMinSaving * work_of({&*split, 1}) < work_of({&slab, 1})) slab = *std::move(split);
  }
  return !slabs.empty() && kMinSaving * work_of(slabs) < whole_work ? slabs : whole;
}

double work_of(std::span<const Slab> slabs) {
  double work = 0;
  for (const Slab& slab : slabs) {
    const Shape& all = slab.sweeps.front().traces;
    for (const Sweep& sweep : slab.sweeps) {
      double lines = sweep.traces.size() < all.size() ? static_cast<double>(all[0]) : 1;
      for (std::size_t i = 0; i < sweep.traces.size(); ++i)
        lines *= static_cast<double>(std::max(sweep.traces[i], sweep.padded[i]));
      work += lines * static_cast<double>(Migration(sweep.scan).bins());
    }
  }
  return work;
}

}  // namespace refocal::stolt
