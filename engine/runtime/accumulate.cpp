#include "engine/runtime/accumulate.hpp"

#include <algorithm>
#include <cmath>

namespace refocal {
namespace {

constexpr Index kValuesPerTask = 64 * kKiB;

template <class Real>
Real joined(Accumulation accumulation, Real total, Real partial) {
  if (accumulation == Accumulation::sum) return total + partial;
  const bool beyond = accumulation == Accumulation::min ? partial < total : partial > total;
  return beyond || std::isnan(partial) ? partial : total;
}

}  // namespace

void accumulate(Accumulation accumulation, const ArraySpec& tile, const std::byte* partial, std::byte* total,
                Executor& executor) {
  visit_precision(tile.dtype.scalar, [&]<class Real>(Real) {
    const Index count = tile.bytes() / Index{sizeof(Real)};
    const auto* from = reinterpret_cast<const Real*>(partial);
    auto* to = reinterpret_cast<Real*>(total);
    executor.parallel_for(ceil_div(count, kValuesPerTask), [&](Index task) {
      const Index end = std::min(count, (task + 1) * kValuesPerTask);
      for (Index i = task * kValuesPerTask; i < end; ++i) to[i] = joined(accumulation, to[i], from[i]);
    });
  });
}

}  // namespace refocal
