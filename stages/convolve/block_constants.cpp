#include "stages/convolve/block_constants.hpp"

#include <numeric>

#include "engine/backends/cpu/fft.hpp"
#include "stages/convolve/cell_probes.hpp"

namespace refocal {
namespace {

std::vector<Number> kernel_spectrum(const Filter& filter, const Shape& block) {
  const Index size = element_count(block);
  std::vector<Number> spectrum(size);
  for (Index tap = 0; tap < std::ssize(filter.taps.values); ++tap) {
    const Shape position = position_of(tap, filter.taps.shape);
    Index mirrored = 0;
    for (std::size_t i = 0; i < block.size(); ++i) mirrored = mirrored * block[i] + floor_mod(-position[i], block[i]);
    spectrum[mirrored] = filter.taps.values[tap] / static_cast<double>(size);
  }
  cpu::transform_now({.precision = Scalar::float64, .sizes = block}, spectrum.data(), spectrum.data());
  return spectrum;
}

/// The bins that a real signal's spectrum has.
std::vector<Number> half_of_rows(const std::vector<Number>& spectrum, Index row) {
  std::vector<Number> half;
  for (auto first = spectrum.begin(); first != spectrum.end(); first += row)
    half.insert(half.end(), first, first + row / 2 + 1);
  return half;
}

std::vector<Number> by_columns(const std::vector<Number>& spectrum, Index row) {
  std::vector<Number> result;
  for (Index x = 0; x < row; ++x) {
    for (Index bin = x; bin < std::ssize(spectrum); bin += row) result.push_back(spectrum[bin]);
  }
  return result;
}

/// In noise the threshold grows with the root of the number of taps, and so do the probes needed to reach it.
Index max_probes(const Filter& filter) {
  const auto root = static_cast<Index>(std::sqrt(static_cast<double>(element_count(filter.taps.shape))));
  return round_up(std::max<Index>(32, 3 * root), 2 * kProbesAtOnce);
}

/// Returns the largest taps of all, and for outputs near an edge the largest of each stretch of the kernel. They are
/// sorted from the largest down.
std::vector<Index> choose_probes(const std::vector<double>& magnitudes, Index max_count) {
  const Index taps = std::ssize(magnitudes);
  std::vector<Index> others(taps);
  std::iota(others.begin(), others.end(), 0);
  const auto magnitude = [&](Index tap) { return magnitudes[tap]; };
  std::vector<Index> chosen;
  const Index stretch = ceil_div(taps, max_count / 2);
  for (Index first = 0; first < taps; first += stretch) {
    const auto begin = magnitudes.begin();
    chosen.push_back(std::max_element(begin + first, begin + std::min(first + stretch, taps)) - begin);
  }
  std::erase_if(others, [&](Index tap) { return chosen[tap / stretch] == tap; });
  const auto end = others.begin() + std::min(std::ssize(others), max_count / 2);
  std::ranges::nth_element(others, end, std::greater(), magnitude);
  chosen.insert(chosen.end(), others.begin(), end);
  std::erase_if(chosen, [&](Index tap) { return magnitudes[tap] == 0; });
  std::ranges::stable_sort(chosen, std::greater(), magnitude);
  return chosen;
}

template <class Real>
std::vector<Probe<Real>> make_probes(const Filter& filter) {
  std::vector<double> magnitudes;
  for (const Number tap : filter.taps.values) magnitudes.push_back(std::abs(tap));
  std::vector<Probe<Real>> probes;
  for (const Index tap : choose_probes(magnitudes, max_probes(filter))) {
    Shape at = position_of(tap, filter.taps.shape);
    at.insert(at.begin(), 3 - at.size(), 0);
    probes.push_back({static_cast<int>(at[0]), static_cast<int>(at[1]), static_cast<int>(at[2]),
                      static_cast<Real>(magnitudes[tap])});
  }
  // The probes that pad the last group weigh nothing.
  probes.resize(round_up(std::max<Index>(std::ssize(probes), 1), kProbesAtOnce));
  return probes;
}

constexpr Index kMaxCellProbes = 256;
constexpr Index kMaxVolumeProbes = 1024;

/// The cells' probes that promise most, from the best down.
std::vector<PlacedCellProbe> best_cell_probes(const HostArray& taps, const Triple& cell, Index max_count) {
  const std::vector<PlacedCellProbe> all = all_cell_probes(taps, cell);
  std::vector<double> means;
  for (const PlacedCellProbe& probe : all) means.push_back(probe.mean);
  std::vector<PlacedCellProbe> best;
  for (const Index chosen : choose_probes(means, max_count)) best.push_back(all[chosen]);
  return best;
}

/// For a block of one or two axes.
std::vector<CellProbe> make_cell_probes(const HostArray& taps, const Shape& block) {
  const Index rows = block.size() == 1 ? 1 : kCellSide;
  const Index columns = kCellSamples / rows;
  std::vector<CellProbe> probes;
  for (const auto& [place, mean, spread] : best_cell_probes(taps, {1, rows, columns}, kMaxCellProbes))
    probes.push_back({static_cast<int>(place[1] * block.back() / columns + place[2]), mean, spread});
  probes.resize(round_up(std::max<Index>(std::ssize(probes), 1), kProbesAtOnce));
  return probes;
}

std::vector<VolumeProbe> make_volume_probes(const HostArray& taps, const VolumeCells& cells) {
  const Triple cell{1 << cells.side_bits[0], 1 << cells.side_bits[1], 1 << cells.side_bits[2]};
  std::vector<VolumeProbe> probes;
  for (const auto& [place, mean, spread] : best_cell_probes(taps, cell, kMaxVolumeProbes))
    probes.push_back(
        {static_cast<int>(place[0]), static_cast<int>(place[1]), static_cast<int>(place[2]), mean, spread});
  probes.resize(std::max<std::size_t>(probes.size(), 1));
  return probes;
}

}  // namespace

std::optional<VolumeCells> volume_cells_of(const Filter& filter) {
  if (filter.taps.shape.size() != 3 || filter.tap_type().scalar != Scalar::float32) return std::nullopt;
  VolumeCells cells;
  // Only a cell that lies wholly under the kernel, from each output of another, gives a useful bound. A kernel that is
  // three cells long has some.
  constexpr int kMinCellsInKernel = 3;
  for (std::size_t axis = 0; axis < cells.side_bits.size(); ++axis) {
    int& bits = cells.side_bits.at(axis);
    while (1 << bits < VolumeCells::kMaxSide && kMinCellsInKernel * (2 << bits) <= filter.taps.shape[axis]) ++bits;
  }
  return cells.samples() >= kCellSamples ? std::optional(cells) : std::nullopt;
}

BlockConstants::BlockConstants(const Filter& filter, const Shape& block, Bins bins, Device& device)
    : filter_(filter), taps_(upload_as(filter.tap_type(), filter.taps.values, device)), bins_(bins) {
  std::vector<Number> spectrum = kernel_spectrum(filter, block);
  measure_kernel(spectrum);
  if (bins == Bins::all_transposed) {
    spectrum = by_columns(spectrum, block.back());
  } else if (!filter.result_type().complex) {
    spectrum = half_of_rows(spectrum, block.back());
  }
  if (bins != Bins::none) gains_ = upload_as(filter.tap_type().as_complex(), spectrum, device);
  visit_precision(filter.tap_type().scalar, [&]<class Real>(Real) {
    const std::vector<Probe<Real>> probes = make_probes<Real>(filter);
    probe_count_ = static_cast<int>(probes.size());
    probes_ = device.upload(probes);
  });
  if (bins == Bins::all_transposed || (block.size() == 1 && block[0] <= kMaxSamplesInCells)) {
    const std::vector<CellProbe> probes = make_cell_probes(filter.taps, block);
    cell_probe_count_ = probes.size();
    cell_probes_ = device.upload(probes);
  }
  if (const std::optional<VolumeCells> cells = volume_cells_of(filter))
    volume_probes_ = device.upload(make_volume_probes(filter.taps, *cells));
}

Index BlockConstants::bytes(const Filter& filter, Index bins) {
  return filter.tap_bytes() + round_up(bins * filter.tap_type().as_complex().bytes(), kBufferAlignment) +
         round_up(max_probes(filter) * Index{sizeof(Probe<double>)}, kBufferAlignment) +
         round_up(volume_cells_of(filter) ? kMaxVolumeProbes * Index{sizeof(VolumeProbe)}
                                          : kMaxCellProbes * Index{sizeof(CellProbe)},
                  kBufferAlignment);
}

void BlockConstants::measure_kernel(const std::vector<Number>& spectrum) {
  const auto size = static_cast<double>(spectrum.size());
  const int exponent = scaling_exponent(largest_magnitude(filter_.taps.values));
  const double scale = std::ldexp(1.0, -exponent);
  double sum = 0;
  double energy = 0;
  for (const Number tap : filter_.taps.values) {
    sum += std::abs(tap * scale);
    energy += std::norm(tap * scale);
  }
  double loudest = 0;
  for (const Number bin : spectrum) loudest = std::max(loudest, std::norm(bin * scale));
  // Most error is white. But a tone's is partly tones, one of which a narrow filter may pass whole.
  constexpr double kTonalPart = 1.0 / 16;
  // The bins of other blocks lie between these, where the spectrum may be higher.
  const double between_bins = bins_ == Bins::none ? 1.5 : 1;
  const double gain = std::max(std::sqrt(energy), kTonalPart * between_bins * size * std::sqrt(loudest));
  scaled_rounding_ = {exponent, gain, kErrorFloor / filter_.passes};
  tap_sum_ = sum / scale;
}

RoundingModel<double> BlockConstants::rounding_for(const BlockGrid& grid) const {
  const auto size = static_cast<double>(grid.samples());
  const double gain = std::ldexp(scaled_rounding_.gain, scaled_rounding_.tap_exponent);
  // Gains that the device computes bring the rounding of a third transform.
  const double transforms = bins_ == Bins::none ? 1.5 : 1;
  return visit_precision(filter_.tap_type().scalar, [&]<class Real>(Real) {
    using Limits = std::numeric_limits<Real>;
    return RoundingModel<double>{.gain = std::max(gain, Limits::min() * size),
                                 .underflow = Limits::min() * (std::sqrt(size) + gain),
                                 .max_sample = Limits::max() / (4 * size) / std::max(tap_sum_, 1.0),
                                 .tolerance = kErrorTolerance / filter_.passes / transforms,
                                 .tap_sum = tap_sum_};
  });
}

BlocksCall BlockConstants::call(const Launch& launch, const BlockGrid& grid, BlockRecord* records) const {
  // An output summed alone takes many times as long as one in a tile.
  constexpr Index kMaxTapsPerSample = 16;
  const Index taps_per_sample = std::clamp<Index>(std::ssize(filter_.taps.values) / 64, 1, kMaxTapsPerSample);
  BlocksCall call{.filter = filter_.call(launch, Windowing::Spare::unit, taps_),
                  .blocks = {grid, records + 1, records, taps_per_sample * grid.samples()},
                  .rounding = rounding_for(grid),
                  .scaled_rounding = scaled_rounding_,
                  .probes = probes_.data(),
                  .probe_count = probe_count_,
                  .cell_probes = {cell_probes_.as<CellProbe>(), cell_probe_count_},
                  .volume_cells = volume_cells_of(filter_).value_or(VolumeCells{})};
  std::size_t place = call.frame.size() - filter_.windowing.windows.size();
  for (const auto& [axis, window, outputs] : filter_.windowing.windows)
    call.frame.at(place++) = {-launch.domain[axis].begin, outputs - launch.domain[axis].begin};
  return call;
}

}  // namespace refocal
