#pragma once

#include <condition_variable>
#include <deque>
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
  /// Moves one piece, on any thread, and fills in when it was on the bus. An upload may still be there on return, and
  /// its span must last until `has_landed`.
  using Trip = std::function<void(Span&)>;

  /// Beyond one for each thread, so that none waits for the upload that it has just started.
  static constexpr Index kSpareLanes = 4;

  /// `pinned` has room for a piece for each lane.
  Relay(Workspace& workspace, std::byte* pinned, Index lanes);

  /// In both, the device's side of the runs is dense.
  void add_uploads(const Runs& runs, const std::byte* host, std::byte* device, std::vector<Trip>& trips);
  void add_downloads(const Runs& runs, const std::byte* device, std::byte* host, std::vector<Trip>& trips);

  /// Whether the copy of a trip that has returned has ended.
  bool has_landed(const Span& span);

 private:
  struct Lane {
    CopyQueue* queue;
    std::byte* buffer;
    /// Of the copy that is under way, if any.
    Span* span = nullptr;

    void start(Span& timed, Phase phase, const std::byte* from, std::byte* to, Index bytes);
    void finish();
  };

  /// Waits for an idle lane.
  void on_a_lane(const std::function<void(Lane&)>& trip);
  void give_back(Lane lane);

  Device& device_;
  Index piece_bytes_;
  std::mutex mutex_;
  std::condition_variable freed_;
  /// In the order in which they were given back.
  std::deque<Lane> free_;
};

}  // namespace refocal
