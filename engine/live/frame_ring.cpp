#include "engine/live/frame_ring.hpp"

#include <utility>

namespace refocal {

FrameRing::FrameRing(ArraySpec array, std::optional<std::size_t> axis, const RingPlan& plan, Device& device)
    : spec_(std::move(array)),
      axis_(axis),
      capacity_(plan.capacity),
      kind_(plan.on_device && device.computes_on(MemoryKind::device) ? MemoryKind::device : MemoryKind::pinned) {
  const Index bytes = std::max<Index>(element_count(shape_of(region_of({0, capacity_}))) * spec_.dtype.bytes(), 1);
  memory_ = plan.on_device ? device.allocate(bytes) : device.allocate_pinned(bytes);
}

Region FrameRing::region_of(Interval frames) const {
  Region region = whole(spec_.shape);
  if (axis_) region[*axis_] = frames;
  return region;
}

std::vector<Place> FrameRing::places_of(const Region& region, Index shift) const {
  return places_of(region, shift, Boundary::zero);
}

std::vector<Place> FrameRing::places_of(const Region& region, Index shift, Boundary boundary) const {
  std::vector<Place> places;
  if (!axis_) {
    for (const auto& [part, frame] : unwrap(region, spec_.shape))
      places.push_back({part, frame, {data(), region_of({})}});
    return places;
  }
  // Only the other axes can wrap.
  Shape shape = spec_.shape;
  shape[*axis_] = region[*axis_].end();
  for (auto [part, frame] : unwrap(region, shape)) {
    for (Index first = region[*axis_].begin; first < region[*axis_].end(); first = part[*axis_].end()) {
      const bool is_beyond = is_complete && first + shift >= written;
      const Index source = is_beyond ? fold(first + shift, written, boundary) : first + shift;
      if (source == kNowhere) {
        part[*axis_] = {first, 1};
        places.push_back({part, frame, {zero_frame_.data(), region_of({first, 1})}});
        continue;
      }
      const Index slot = source % capacity_;
      Index count = std::min(region[*axis_].end() - first, capacity_ - slot);
      if (is_complete) count = is_beyond ? 1 : std::min(count, written - source);
      part[*axis_] = {first, count};
      places.push_back({part, frame, {data(), region_of({first - slot, capacity_})}});
    }
  }
  return places;
}

void FrameRing::add_zero_frame(Device& device) {
  if (zero_frame_.data() != nullptr) return;
  const Index bytes = element_count(shape_of(region_of({0, 1}))) * spec_.dtype.bytes();
  const std::vector<std::byte> zeros(bytes);
  zero_frame_ = kind_ == MemoryKind::device ? device.allocate(bytes) : device.allocate_pinned(bytes);
  device.copy_now(zeros.data(), zero_frame_.data(), bytes);
}

}  // namespace refocal
