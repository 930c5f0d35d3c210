#pragma once

#include "stages/convolve/footprint.hpp"

namespace refocal {

/// One chunk of overlap-save, as kernels take it.
template <class In, class Tap>
struct BlockedChunk {
  using Real = RealOf<In>;

  FilterChunk<In, Tap> chunk;
  Blocks blocks;
  RoundingModel<Real> rounding;
  const Probe<Real>* probes;
  int probe_count;

  /// Keeps an output in doubt if it weighs enough, and else sums it tap by tap. False once the block has failed.
  [[nodiscard]] REFOCAL_HD bool settle_near_edge(Index block, const Site& site, Real threshold) const {
    constexpr Index kCostOfProbe = 8;
    const Footprint<In, Tap> footprint(chunk, site);
    return footprint.outweighs_near(probes[0], threshold) ||
           (footprint.cost() > kCostOfProbe * probe_count && footprint.outweighs(threshold, probes, probe_count)) ||
           sum_directly(block, site);
  }

  /// False once the block has failed.
  [[nodiscard]] REFOCAL_HD bool sum_directly(Index block, const Site& site) const {
    const Footprint<In, Tap> footprint(chunk, site);
    if (!blocks.spend(block, footprint.cost())) return false;
    chunk.output[site.output_offset(chunk.layout)] = footprint.sum();
    return true;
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
  /// Along z, y and x.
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
    return {chunk, blocks, rounding.as<Real>(), reinterpret_cast<const Probe<Real>*>(probes), probe_count};
  }
};

}  // namespace refocal
