#include "engine/core/window.hpp"

#include <algorithm>
#include <cstdlib>

namespace refocal {

Index Window::halo() const {
  const Index step = std::max<Index>(std::abs(stride), 1);
  return (taps - 1) * divisor / step;
}

Interval Window::inputs_for(Interval outputs, Index extent) const {
  const Index start = outputs.begin * stride / divisor;
  const Index stop = (outputs.end() - 1) * stride / divisor;
  const Interval span{(stride < 0 ? stop : start) + offset, (stride < 0 ? start - stop : stop - start) + taps};
  if (extent == 0) return {};
  if (boundary == Boundary::circular) {
    return span.size >= extent ? Interval{0, extent} : Interval{floor_mod(span.begin, extent), span.size};
  }
  const Boundary edge = boundary == Boundary::zero ? Boundary::replicate : boundary;
  const Index first = fold(span.begin, extent, edge);
  const Index last = fold(span.end() - 1, extent, edge);
  Index low = std::min(first, last);
  Index high = std::max(first, last);
  if (edge != Boundary::replicate) {
    // A mirrored span that crosses an edge includes that edge, although neither of its ends may map to it.
    const auto touches = [&](Index index) {
      return floor_mod(index - span.begin, mirror_period(extent, edge)) < span.size;
    };
    if (touches(0)) low = 0;
    if (touches(extent - 1)) high = extent - 1;
  }
  return {low, high - low + 1};
}

Index Window::max_inputs_for(Index outputs, Index extent) const {
  return std::min(ceil_div((outputs - 1) * std::abs(stride), divisor) + taps, extent);
}

}  // namespace refocal
