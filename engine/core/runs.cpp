#include "engine/core/runs.hpp"

namespace refocal {

Runs::Runs(const Region& part, const Region& from, const Region& to, Index element_bytes)
    : first_{offset_in(part, from) * element_bytes, offset_in(part, to) * element_bytes}, run_bytes_(element_bytes) {
  Offsets stride{element_bytes, element_bytes};
  for (std::size_t axis = part.size(); axis-- > 0;) {
    const Index size = part[axis].size;
    if (stride.from == run_bytes_ && stride.to == run_bytes_ && levels_.empty()) {
      run_bytes_ *= size;
    } else if (size != 1) {
      levels_.push_back({size, stride});
      count_ *= size;
    }
    stride = {stride.from * from[axis].size, stride.to * to[axis].size};
  }
  if (run_bytes_ == 0) count_ = 0;
}

Runs::Offsets Runs::operator[](Index run) const {
  Offsets offsets = first_;
  for (const Level& level : levels_) {
    offsets.from += run % level.count * level.stride.from;
    offsets.to += run % level.count * level.stride.to;
    run /= level.count;
  }
  return offsets;
}

}  // namespace refocal
