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

/// One device's side of a pass. Its chunk of turn i runs on stream i % streams, whose order keeps its device memory
/// safe, and is staged in buffer i % ring, which these counts keep safe.
class DeviceQueue final : public Interface {
 public:
  /// The device must be active, as for all that is done on it here.
  DeviceQueue(const Pass& pass, const PassBindings& bindings, const Worker& worker,
              const std::vector<Buffer>& accumulators, Index number);

  /// Gives a chunk its turn.
  ChunkInFlight& take(Index index);
  [[nodiscard]] ChunkInFlight& chunk_in_flight(Index sequence) { return in_flight[sequence - finished]; }

  /// The chunks that it has taken and not yet computed.
  Index backlog();

  [[nodiscard]] Stream& stream(const Chunk& chunk) const;
  /// Counted across all devices.
  [[nodiscard]] Index stream_number(const Chunk& chunk) const;
  [[nodiscard]] const ChunkEvents& events(Index sequence) const;
  /// On the clock of now().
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
  /// The sweep whose held arrays each stream has.
  Shape invariant_groups_;
  double origin_ = 0;
};

}  // namespace refocal
