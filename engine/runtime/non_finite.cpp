#include "engine/runtime/non_finite.hpp"

#include "engine/runtime/read_numbers.hpp"
#include "engine/runtime/slabs.hpp"

namespace refocal {

NonFiniteCensus count_non_finite(Source& source, const std::function<void()>& poll) {
  NonFiniteCensus census;
  Index offset = 0;
  for_each_slab(whole(source.spec().shape), [&](const Region& slab) {
    poll();
    for (const Number value : read_numbers(source, slab)) {
      if (!is_finite(value) && census.count++ == 0) census.first = position_of(offset, source.spec().shape);
      ++offset;
    }
  });
  return census;
}

}  // namespace refocal
