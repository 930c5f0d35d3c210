#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/runtime/monitor.hpp"
#include "engine/runtime/workspace.hpp"

namespace refocal {

/// Moves chunks between pageable memory and the device piece by piece. Each host thread takes a piece all the way,
/// through a small pinned buffer of its own. That stays in its core's cache, which a ring of whole chunks does not.
class Relay {
  struct Lane;

 public:
  /// A piece goes in slices, so that one is on the bus while the thread copies another. More cost too many CUDA calls.
  static constexpr Index kSlices = 2;

  /// What a trip leaves. It must last until `has_landed`.
  struct Ticket {
    /// When each slice was on the bus. Those that a short piece lacks end at 0.
    std::array<Span, kSlices> spans;
    Lane* lane = nullptr;
    std::atomic<int> under_way = 0;
  };

  /// Moves one piece, on any thread. An upload may still be on the bus when it returns.
  using Trip = std::function<void(Ticket&)>;

  /// `pinned` has room for a piece for each lane.
  Relay(Workspace& workspace, std::byte* pinned, Index lanes);

  /// In both, the device's side of the runs is dense.
  void add_uploads(const Runs& runs, const std::byte* host, std::byte* device, std::vector<Trip>& trips);
  void add_downloads(const Runs& runs, const std::byte* device, std::byte* host, std::vector<Trip>& trips);

  /// Whether the copies of a trip that has returned have ended.
  static bool has_landed(Ticket& ticket);

 private:
  struct Slot {
    CopyQueue* queue = nullptr;
    std::byte* buffer = nullptr;
    Index number = 0;
    /// Of the copy that is under way, if any.
    Ticket* ticket = nullptr;
    Span* span = nullptr;

    void start(Ticket& owner, Span& timed, const std::byte* from, std::byte* to, Index bytes);
    void finish();
  };

  struct Lane {
    /// Held for a whole trip.
    std::mutex mutex;
    std::array<Slot, kSlices> slots;
  };

  /// Calls `trip` with this thread's lane, which it shares only if there are too few.
  void on_own_lane(Ticket& ticket, const std::function<void(Lane&)>& trip);

  /// Calls visit(number, slice) for each of a piece's.
  void for_each_slice(Interval piece, const std::function<void(std::size_t, Interval)>& visit) const;

  Device& device_;
  Index piece_bytes_;
  std::deque<Lane> lanes_;
  std::mutex mutex_;
  std::vector<std::thread::id> threads_;
};

}  // namespace refocal
