#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "engine/runtime/monitor.hpp"
#include "engine/runtime/workspace.hpp"

namespace refocal {

/// Moves chunks between pageable memory and the device piece by piece. Each host thread takes a piece all the way,
/// through one small pinned buffer. Those stay in the host's cache, which a ring of whole chunks does not.
class Relay {
 public:
  /// Moves one piece and waits for it, on any thread. It returns when the piece was on the bus.
  using Trip = std::function<Span()>;

  /// `pinned` has room for a piece for each lane.
  Relay(Workspace& workspace, std::byte* pinned, Index lanes);

  /// In both, the device's side of the runs is dense.
  void add_uploads(const Runs& runs, const std::byte* host, std::byte* device, std::vector<Trip>& trips);
  void add_downloads(const Runs& runs, const std::byte* device, std::byte* host, std::vector<Trip>& trips);

 private:
  struct Lane {
    CopyQueue* queue;
    std::byte* buffer;
  };

  /// Waits for a free lane, and leaves it idle whatever `trip` does.
  Span on_a_lane(const std::function<Span(const Lane&)>& trip);
  void give_back(Lane lane);

  Device& device_;
  Index piece_bytes_;
  std::mutex mutex_;
  std::condition_variable freed_;
  /// The last one is taken first, since it is the warmest.
  std::vector<Lane> free_;
};

}  // namespace refocal
