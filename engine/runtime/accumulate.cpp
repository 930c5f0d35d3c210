#include "engine/runtime/accumulate.hpp"

#include <algorithm>
#include <cmath>

namespace refocal {
namespace {

constexpr Index kValuesPerTask = 64 * kKiB;

double joined(Accumulation accumulation, double total, double partial) {
  if (accumulation == Accumulation::sum) return total + partial;
  const bool beyond = accumulation == Accumulation::min ? partial < total : partial > total;
  return beyond || std::isnan(partial) ? partial : total;
}

}  // namespace

void accumulate(Accumulation accumulation, const ArraySpec& tile, PartialPosition position, std::byte* partial,
                double* totals, Executor& executor) {
  visit_precision(tile.dtype.scalar, [&]<class Real>(Real) {
    const Index count = tile.bytes() / Index{sizeof(Real)};
    auto* const values = reinterpret_cast<Real*>(partial);
    executor.parallel_for(ceil_div(count, kValuesPerTask), [&](Index task) {
      const Index end = std::min(count, (task + 1) * kValuesPerTask);
      for (Index i = task * kValuesPerTask; i < end; ++i) {
        totals[i] = position.first ? values[i] : joined(accumulation, totals[i], values[i]);
        if (position.last) values[i] = static_cast<Real>(totals[i]);
      }
    });
  });
}

}  // namespace refocal
