#pragma once

#include <deque>

#include "engine/runtime/chunk_mover.hpp"
#include "engine/runtime/host_tasks.hpp"

namespace refocal {

/// A chunk between the start of its read and the end of its write.
struct ChunkInFlight {
  Chunk chunk;
  HostTask read;
  HostTask write{Phase::write};
  /// These are set by the launch. Recording an event slows a short job, so a phase with nothing to do has none of its
  /// own, and ends at the event where it begins.
  Event* started = nullptr;
  Event* uploaded = nullptr;
  Event* computed = nullptr;
  Event* downloaded = nullptr;
};

/// One device's part in a pass. The chunk with sequence number i runs on stream i % streams, whose order protects its
/// device memory. It is staged in buffer i % ring, which the counts below protect.
class DeviceQueue final : public Interface {
 public:
  /// The device must be the current one, here and in every method.
  DeviceQueue(const Pass& pass, const PassBindings& bindings, const Worker& worker,
              const std::vector<Buffer>& accumulators, Index number);

  /// Adds a chunk to the queue, with the next sequence number.
  ChunkInFlight& take(Index index);
  [[nodiscard]] ChunkInFlight& chunk_in_flight(Index sequence) { return in_flight[sequence - finished]; }

  /// Enqueues the copies and the steps of the next chunk, which has been read.
  void launch();

  /// Counts the chunks that the device has taken and not yet computed.
  Index backlog();

  /// Numbers a chunk's stream among those of all devices.
  [[nodiscard]] Index stream_number(const Chunk& chunk) const;
  /// Returns when an event was reached, on the clock of now().
  [[nodiscard]] double time_of(const Event& reached) const;

  Workspace& workspace;
  ChunkMover mover;
  std::deque<ChunkInFlight> in_flight;
  // finished <= writing <= released <= launched <= taken
  Index taken = 0;
  Index launched = 0;
  Index released = 0;
  Index writing = 0;
  Index finished = 0;

 private:
  const Pass& pass_;
  Index number_;
  Index computed_ = 0;
  /// Chunks with the same loop-invariant arrays form a group. This has the group whose arrays each stream holds.
  Shape invariant_groups_;
  double origin_ = 0;
};

}  // namespace refocal
