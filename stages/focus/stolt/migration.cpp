#include "stages/focus/stolt/migration.hpp"

#include <numeric>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "ops/fft/fused_fft.hpp"
#include "stages/focus/stolt/overburden.hpp"
#include "stages/focus/stolt/remap.hpp"

namespace refocal::stolt {
namespace {

/// Bins are kept beyond the band's edges for the interpolator's taps, and for a bin of wavenumber that straddles an
/// edge.
constexpr Index kGuardBins = 4;
/// Lines of a multiple of this many bins stay aligned in a GPU's memory.
constexpr Index kAlignment = 8;
constexpr double kMaxBins = 0x1p28;

/// A grid that is out of all proportion to the record and the image comes from a slip of units, and would take hours.
double bin_limit(const Scan& scan) {
  constexpr double kMaxBinsPerSample = 1000;
  constexpr double kShortGrid = 0x1p20;
  return std::clamp(kMaxBinsPerSample * static_cast<double>(scan.sampling.samples + std::ssize(scan.depths)),
                    kShortGrid, kMaxBins);
}

/// Computes image[i] = sum over j of slot[j] exp(2 pi i (first_bin + j) i step), where |step| is 1 / size.
LineMap descent_by_fft(DType dtype, Index first_slot, const WavenumberGrid& grid, Index outputs, double step,
                       Index size) {
  const auto pad = [=](std::span<Gather> gathers) {
    for (Index slot = 0; slot < grid.slots; ++slot) gathers[slot].source = first_slot + slot;
  };
  const auto crop = [=](std::span<Gather> gathers) {
    for (Index i = 0; i < outputs; ++i) {
      gathers[i] = {floor_mod(step < 0 ? -i : i, size), phasor(static_cast<double>(grid.first_bin * i) * step)};
    }
  };
  return {dtype, {{size, pad, FftKind::inverse}, {outputs, crop}}};
}

/// Computes the same sum as descent_by_fft for any step. Bluestein's identity j i = (j^2 + i^2 - (i - j)^2) / 2 turns
/// it into a convolution.
LineMap descent_by_chirp(DType dtype, Index first_slot, const WavenumberGrid& grid, Index outputs, double step) {
  const Index size = smooth_size(grid.slots + outputs - 1);
  const auto chirp = [=](Index index) { return phasor(static_cast<double>(index * index) * step / 2); };
  const auto pad = [=](std::span<Gather> gathers) {
    for (Index slot = 0; slot < grid.slots; ++slot) gathers[slot] = {first_slot + slot, chirp(slot)};
  };
  const auto filter = [=](std::span<Gather> gathers) {
    std::vector<Number> response(size);
    for (Index lag = 1 - grid.slots; lag < outputs; ++lag) response[floor_mod(lag, size)] = std::conj(chirp(lag));
    response = spectrum_of(std::move(response));
    for (Index bin = 0; bin < size; ++bin) gathers[bin] = {bin, response[bin] / static_cast<double>(size)};
  };
  const auto crop = [=](std::span<Gather> gathers) {
    for (Index i = 0; i < outputs; ++i)
      gathers[i] = {i, chirp(i) * phasor(static_cast<double>(grid.first_bin * i) * step)};
  };
  return {dtype, {{size, pad, FftKind::forward}, {size, filter, FftKind::inverse}, {outputs, crop}}};
}

}  // namespace

double fade_in(Index inside, Index length) {
  const double share = static_cast<double>(inside + 1) / static_cast<double>(length + 1);
  return share < 1 ? std::pow(std::sin(std::numbers::pi / 2 * share), 2) : 1;
}

double Medium::depth_at(double time) const {
  double depth = 0;
  std::size_t layer = 0;
  for (; layer < thicknesses.size() && time > 2 * thicknesses[layer] / speeds[layer]; ++layer) {
    time -= 2 * thicknesses[layer] / speeds[layer];
    depth += thicknesses[layer];
  }
  return depth + speeds[layer] * time / 2;
}

std::size_t Medium::layer_at(double depth) const {
  std::size_t layer = 0;
  for (double bottom = 0; layer < thicknesses.size(); ++layer) {
    bottom += thicknesses[layer];
    if (depth < bottom) break;
  }
  return layer;
}

double Medium::top_of(std::size_t layer) const {
  return std::accumulate(thicknesses.begin(), thicknesses.begin() + static_cast<Index>(layer), 0.0);
}

double Medium::time_at(double depth) const {
  const std::size_t last = layer_at(depth);
  double time = 2 * (depth - top_of(last)) / speeds[last];
  for (std::size_t layer = 0; layer < last; ++layer) time += 2 * thicknesses[layer] / speeds[layer];
  return time;
}

Migration::Migration(const Scan& scan)
    : sampling_(scan.sampling),
      spacing_(scan.spacing),
      medium_(scan.medium),
      fades_(scan.fades),
      is_filtered_(scan.is_filtered),
      defers_x_(scan.defers_x),
      max_aside_(scan.max_aside),
      padded_(fast_size(2 * sampling_.samples)),
      bin_limit_(bin_limit(scan)) {
  const double bins_per_hertz = static_cast<double>(padded_) / sampling_.rate;
  const auto bin_of = [&](double frequency) {
    return static_cast<Index>(std::floor((std::max(frequency, 0.0) - sampling_.carrier) * bins_per_hertz));
  };
  const Index first_bin = bin_of(sampling_.band.low) - kGuardBins;
  spectrum_ = {sampling_.band,
               sampling_.carrier,
               sampling_.time_of(static_cast<double>(sampling_.samples >> 1)),
               bins_per_hertz,
               first_bin,
               round_up(bin_of(sampling_.band.high) + kGuardBins + 1 - first_bin, kAlignment)};

  std::vector<double> bottoms(medium_.thicknesses.size());
  std::partial_sum(medium_.thicknesses.begin(), medium_.thicknesses.end(), bottoms.begin());
  const auto layer_of = [&](double depth) {
    return defers_x_ ? std::ssize(bottoms) : std::ranges::upper_bound(bottoms, depth) - bottoms.begin();
  };
  for (auto first = scan.depths.begin(); first != scan.depths.end();) {
    const Index layer = layer_of(*first);
    const auto end = std::find_if(first, scan.depths.end(), [&](double depth) { return layer_of(depth) != layer; });
    runs_.push_back(plan_run(layer, {first, end}));
    first = end;
  }
}

Migration::Run Migration::plan_run(Index layer, std::span<const double> depths) const {
  const Band& band = sampling_.band;
  const double speed = medium_.speeds[layer];
  double top = 0;
  double time_to_top = 0;
  // Waves that are evanescent in this layer are the second sweep's to drop. A hard edge here would spread along x.
  double fastest = defers_x_ && layer > 0 ? 0 : speed;
  for (Index upper = 0; upper < layer; ++upper) {
    top += medium_.thicknesses[upper];
    time_to_top += 2 * medium_.thicknesses[upper] / medium_.speeds[upper];
    fastest = std::max(fastest, medium_.speeds[upper]);
  }

  // The sum over wavenumbers repeats the image each period. Hard edges in the integrand ring for longer.
  // Steep waves linger in the layers above, and so seem to come from as far up as time 0 does, or under a faster layer
  // from any height.
  const auto record_depth = [&](double time) { return speed * (time - time_to_top) / 2; };
  const auto [shallowest, deepest] =
      std::minmax({record_depth(0), depths.front() - top, depths.back() - top, record_depth(sampling_.start),
                   record_depth(sampling_.end() + 1 / sampling_.rate)});
  const double steepest_taper = band.width() / 64;
  const bool rings = band.taper < steepest_taper || band.low < 0 || fastest > speed;
  double period = std::max((rings ? 8 : 2) * (deepest - shallowest), speed / std::max(band.taper, steepest_taper));
  if (is_filtered_) period = 2 * (deepest - shallowest);
  if (fastest > speed) period = std::max(period, -32 * record_depth(0));

  const double highest = 2 * band.high / speed;
  const double lowest = 2 * std::max(band.low, 0.0) / speed;
  const double widest = std::hypot(0.5 / spacing_[0], 0.5 / spacing_[1]);
  const double shortest = std::sqrt(std::max(lowest * lowest - widest * widest, 0.0));
  if (!((highest - shortest) * period < bin_limit_ && highest * period < kMaxBins * kMaxBins / 64)) {
    throw InputError(
        text("stolt would need {:g} wavenumbers for {} from start_time = {:g}, a band of {:g} to {:g} Hz, "
             "speed = {:g} and depths to {:g} m; {}",
             highest * period, counted(sampling_.samples, "sample"), sampling_.start, band.low, band.high, speed,
             deepest + top, kUnitsHint));
  }

  Run run{.layer = layer, .outputs = std::ssize(depths)};
  const double step =
      run.outputs > 1 ? (depths.back() - depths.front()) / static_cast<double>(run.outputs - 1) : period;
  const double steps = period / std::abs(step);
  // A chirp transform takes two FFTs, each as long as the bins and the outputs together.
  if (steps <= 3 * ((highest - shortest) * period + static_cast<double>(run.outputs))) {
    run.size = fast_size(static_cast<Index>(steps * (1 - 1e-9)) + 1);
    period = static_cast<double>(run.size) * std::abs(step);
  }
  run.step = step / period;
  const auto first_bin = static_cast<Index>(std::floor(shortest * period));
  const Index bins = round_up(static_cast<Index>(std::ceil(highest * period)) + 1 - first_bin, kAlignment);
  run.grid = {
      speed, fastest, period, depths.front() - top, first_bin, bins, run.size > 0 ? std::min(bins, run.size) : bins};
  run.grid.defers_x = defers_x_;
  run.grid.max_aside = fastest > speed || defers_x_ ? max_aside_ : 0;
  return run;
}

Index Migration::slots() const {
  Index total = 0;
  for (const Run& run : runs_) total += run.grid.slots;
  return total;
}

Index Migration::bins() const {
  Index total = 0;
  for (const Run& run : runs_) total += run.grid.bins;
  return total;
}

std::shared_ptr<const Step> Migration::make_spectra(const ArraySpec& traces) const {
  const auto centre = [samples = sampling_.samples, padded = padded_, fades = fades_](std::span<Gather> gathers) {
    for (Index sample = 0; sample < samples; ++sample) {
      const Index lag = sample - samples / 2;
      gathers[floor_mod(lag, padded)] = {
          sample, fade_in(sample, fades[0]) * fade_in(samples - 1 - sample, fades[1]) /
                      Interpolator::transform(static_cast<double>(lag) / static_cast<double>(padded))};
    }
  };
  const auto keep_band = [first = spectrum_.first_bin, padded = padded_](std::span<Gather> gathers) {
    for (Index bin = first; Gather & gather : gathers) gather.source = floor_mod(bin++, padded);
  };
  return make_line_step(text("FFT {} of each trace, keeping {} bins", padded_, spectrum_.bins), traces,
                        {{traces.dtype, {{padded_, centre, FftKind::forward}, {spectrum_.bins, keep_band}}}});
}

std::shared_ptr<const Step> Migration::make_remap(const ArraySpec& spectra, std::size_t lateral) const {
  Remapping remapping{lateral, spacing_, spectrum_, sampling_.gain / sampling_.rate};
  std::vector<UpperLayer> layers;
  for (std::size_t layer = 0; layer < medium_.thicknesses.size(); ++layer)
    layers.push_back({2 / medium_.speeds[layer], medium_.thicknesses[layer]});
  for (const Run& run : runs_) {
    const std::vector<UpperLayer> above = equivalent_layers(std::span(layers).first(run.layer), 2 / run.grid.fastest);
    remapping.grids.emplace_back(run.grid).upper_layers = std::ssize(above);
    remapping.layers.insert(remapping.layers.end(), above.begin(), above.end());
  }
  return stolt::make_remap(line_signature(text("Stolt's remapping to {} wavenumbers", slots()), spectra, slots()),
                           std::move(remapping));
}

std::shared_ptr<const Step> Migration::make_descent(const ArraySpec& remapped) const {
  std::vector<LineMap> maps;
  Index first_slot = 0;
  for (const auto& [grid, layer, outputs, step, size] : runs_) {
    maps.push_back(size > 0 ? descent_by_fft(remapped.dtype, first_slot, grid, outputs, step, size)
                            : descent_by_chirp(remapped.dtype, first_slot, grid, outputs, step));
    first_slot += grid.slots;
  }
  return make_line_step("inverse FFT to depths", remapped, std::move(maps));
}

}  // namespace refocal::stolt
