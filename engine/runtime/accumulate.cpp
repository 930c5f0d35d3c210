#include "engine/runtime/accumulate.hpp"

#include <algorithm>
#include <cmath>

namespace refocal {
namespace {

constexpr Index kValuesPerTask = 64 * kKiB;

template <class Total>
Total joined(Accumulation accumulation, Total total, Total partial) {
  if (accumulation == Accumulation::sum) return total + partial;
  const bool beyond = accumulation == Accumulation::min ? partial < total : partial > total;
  return beyond || std::isnan(partial) ? partial : total;
}

}  // namespace

void accumulate(Accumulation accumulation, const ArraySpec& tile, PartialPosition position, std::byte* partial,
                double* totals, Executor& executor) {
  const auto join_all = [&]<class T>(T) {
    using Total = std::conditional_t<std::is_integral_v<T>, T, double>;
    const Index count = tile.bytes() / Index{sizeof(T)};
    auto* const values = reinterpret_cast<T*>(partial);
    auto* const so_far = reinterpret_cast<Total*>(totals);
    executor.parallel_for(ceil_div(count, kValuesPerTask), [&](Index task) {
      const Index end = std::min(count, (task + 1) * kValuesPerTask);
      for (Index i = task * kValuesPerTask; i < end; ++i) {
        so_far[i] = position.first ? values[i] : joined<Total>(accumulation, so_far[i], values[i]);
        if (position.last) values[i] = static_cast<T>(so_far[i]);
      }
    });
  };
  if (tile.dtype.scalar == Scalar::int64) return join_all(std::int64_t{});
  if (tile.dtype.scalar == Scalar::uint64) return join_all(std::uint64_t{});
  visit_precision(tile.dtype.scalar, join_all);
}

}  // namespace refocal
