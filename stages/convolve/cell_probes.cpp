#include "stages/convolve/cell_probes.hpp"

namespace refocal {
namespace {

/// Replaces each value by the sum over the cell that ends there. What lies before the array counts as 0.
void sum_over_cells(std::vector<double>& values, const Triple& shape, const Triple& cell) {
  Index stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape.at(axis)) {
    for (Index at = std::ssize(values); at-- > 0;) {
      const Index count = std::min(cell.at(axis), at / stride % shape.at(axis) + 1);
      for (Index back = 1; back < count; ++back) values[at] += values[at - back * stride];
    }
  }
}

}  // namespace

Triple as_triple(const Shape& shape) {
  Triple triple{1, 1, 1};
  std::ranges::copy_backward(shape, triple.end());
  return triple;
}

// Each output of a cell lays another box of taps on the cell of samples that lies p cells further on. Those boxes are
// the ones that end within cell p of the kernel, so probe p takes the worst of the sums that end there.
std::vector<PlacedCellProbe> all_cell_probes(const HostArray& taps, const Triple& cell) {
  const Triple own = as_triple(taps.shape);
  Triple cells{};
  Triple padded{};
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    cells.at(axis) = ceil_div(own.at(axis), cell.at(axis));
    padded.at(axis) = cells.at(axis) * cell.at(axis);
  }
  std::vector<double> sums(padded[0] * padded[1] * padded[2]);
  std::vector<double> squares(sums.size());
  for (Index tap = 0; tap < std::ssize(taps.values); ++tap) {
    const Index row = tap / own[2];
    const Index at = (row / own[1] * padded[1] + row % own[1]) * padded[2] + tap % own[2];
    sums[at] = std::abs(taps.values[tap]);
    squares[at] = sums[at] * sums[at];
  }
  sum_over_cells(sums, padded, cell);
  sum_over_cells(squares, padded, cell);

  const auto samples = static_cast<double>(cell[0] * cell[1] * cell[2]);
  std::vector<PlacedCellProbe> probes(cells[0] * cells[1] * cells[2], {.mean = HUGE_VALF});
  for (Index at = 0; at < std::ssize(sums); ++at) {
    const Index row = at / padded[2];
    const Triple place{row / padded[1] / cell[0], row % padded[1] / cell[1], at % padded[2] / cell[2]};
    PlacedCellProbe& probe = probes[(place[0] * cells[1] + place[1]) * cells[2] + place[2]];
    const double variation = std::max(squares[at] - sums[at] * sums[at] / samples, 0.0);
    probe = {place, std::min(probe.mean, static_cast<float>(sums[at] / samples)),
             std::max(probe.spread, static_cast<float>(std::sqrt(variation)))};
  }
  return probes;
}

}  // namespace refocal
