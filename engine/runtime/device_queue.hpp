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
  bool uploads = false;
  bool downloads = false;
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

  /// Counts the chunks that the device has taken and not yet computed.
  Index backlog();

  [[nodiscard]] Stream& stream(const Chunk& chunk) const;
  /// Numbers a chunk's stream among those of all devices.
  [[nodiscard]] Index stream_number(const Chunk& chunk) const;
  [[nodiscard]] const ChunkEvents& events(Index sequence) const;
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
