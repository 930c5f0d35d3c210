#pragma once

#include "engine/live/live_plan.hpp"
#include "engine/runtime/chunk_mover.hpp"

namespace refocal {

/// Holds the latest frames of an endless array, where frame i lies at i mod `capacity`, or all of any other array.
class FrameRing {
 public:
  /// The device must be active.
  FrameRing(ArraySpec array, std::optional<std::size_t> axis, const RingPlan& plan, Device& device);

  /// With the nominal length along the endless axis.
  [[nodiscard]] const ArraySpec& spec() const { return spec_; }
  [[nodiscard]] std::optional<std::size_t> axis() const { return axis_; }
  [[nodiscard]] Index capacity() const { return capacity_; }
  [[nodiscard]] std::byte* data() const { return memory_.data(); }
  [[nodiscard]] MemoryKind kind() const { return kind_; }

  /// The region that is all of these frames. For an array that is not endless, it is the whole.
  [[nodiscard]] Region region_of(Interval frames) const;

  /// Says where a region lies, whose frame i is the stream's frame i + `shift`.
  [[nodiscard]] std::vector<Place> places_of(const Region& region, Index shift = 0) const;
  /// The same for a region that may reach beyond the last frame, where it holds what `boundary` says.
  [[nodiscard]] std::vector<Place> places_of(const Region& region, Index shift, Boundary boundary) const;
  /// Makes the frame that a boundary of zero needs.
  void add_zero_frame(Device& device);

  /// The frames that have been written, where a whole array counts as one.
  Index written = 0;
  /// Whether no more will be.
  bool is_complete = false;

 private:
  ArraySpec spec_;
  std::optional<std::size_t> axis_;
  Index capacity_;
  MemoryKind kind_;
  Buffer memory_;
  Buffer zero_frame_;
};

}  // namespace refocal
