#pragma once

#include <span>

#include "stages/convolve/cell_bound.hpp"
#include "stages/convolve/footprint.hpp"
#include "stages/convolve/volume_cells.hpp"

namespace refocal {

/// One chunk of overlap-save, as kernels take it.
template <class In, class Tap>
struct BlockedChunk {
  using Real = RealOf<In>;

  FilterChunk<In, Tap> chunk;
  Blocks blocks;
  RoundingModel<Real> rounding;
  const Probe<Real>* probes = nullptr;
  int probe_count = 0;
  VolumeCells volume_cells;

  /// Keeps an uncertain output if it weighs enough, and else sums it tap by tap. Returns false if `spend` refuses the
  /// cost. The filter has at most `axes` axes.
  template <class Spend>
  [[nodiscard]] REFOCAL_HD bool verify(const Site& site, Real threshold, int axes, const Spend& spend) const {
    const Footprint<In, Tap> footprint(chunk, site, axes);
    return footprint.outweighs(threshold, probes, probe_count) || footprint.sum_if_light(threshold, probes[0], spend);
  }
};

/// The outputs that the whole frame has along one axis, counted from the chunk's first.
struct FrameAxis {
  Index begin = 0;
  Index end = 1;

  [[nodiscard]] REFOCAL_HD bool holds(Index output) const { return output >= begin && output < end; }
};

/// A BlockedChunk whose types are known only at run time, with what is needed to do a block again.
struct BlocksCall {
  FilterCall filter;
  Blocks blocks;
  RoundingModel<double> rounding;
  ScaledRoundingModel scaled_rounding;
  const std::byte* probes = nullptr;
  int probe_count = 0;
  /// There are none where blocks are not cut into cells.
  std::span<const CellProbe> cell_probes;
  VolumeCells volume_cells;
  /// The frame's outputs along z, y and x.
  std::array<FrameAxis, 3> frame{};

  /// Calls `visitor` with the BlockedChunk.
  template <class Visitor>
  void visit(const Visitor& visitor) const {
    filter.visit([&](const auto& chunk) { visitor(typed(chunk)); });
  }

 private:
  template <class In, class Tap>
  [[nodiscard]] BlockedChunk<In, Tap> typed(const FilterChunk<In, Tap>& chunk) const {
    using Real = RealOf<In>;
    return {chunk,       blocks,      rounding.as<Real>(), reinterpret_cast<const Probe<Real>*>(probes),
            probe_count, volume_cells};
  }
};

}  // namespace refocal
