#include "engine/runtime/device_queue.hpp"

#include "engine/core/clock.hpp"

namespace refocal {

DeviceQueue::DeviceQueue(const Pass& pass, const PassBindings& bindings, const Worker& worker,
                         const std::vector<Buffer>& accumulators, Index number)
    : workspace(*worker.workspace),
      mover(pass, bindings, worker, accumulators),
      pass_(pass),
      number_(number),
      invariant_groups_(pass.concurrency.streams, -1) {
  workspace.stream(pass.concurrency.streams - 1);
  workspace.events(pass.concurrency.ring - 1);
  // The stream is idle, so it reaches the event at once. Waiting for that would slow a short job.
  workspace.stream(0).record(workspace.origin());
  origin_ = now();
}

ChunkInFlight& DeviceQueue::take(Index index) {
  const Index sequence = taken++;
  const Index group = index / pass_.invariant_reuse;
  const bool reuses_invariants = std::exchange(invariant_groups_[sequence % pass_.concurrency.streams], group) == group;
  ChunkInFlight& next = in_flight.emplace_back();
  next.chunk = {index, pass_.cover(pass_.chunk(index)), sequence, reuses_invariants};
  return next;
}

Index DeviceQueue::backlog() {
  computed_ = std::max(computed_, finished);
  while (computed_ < launched && events(computed_).computed->reached()) ++computed_;
  return taken - computed_;
}

Stream& DeviceQueue::stream(const Chunk& chunk) const {
  return workspace.stream(chunk.sequence % pass_.concurrency.streams);
}

Index DeviceQueue::stream_number(const Chunk& chunk) const {
  return number_ * pass_.concurrency.streams + chunk.sequence % pass_.concurrency.streams;
}

const ChunkEvents& DeviceQueue::events(Index sequence) const {
  return workspace.events(sequence % pass_.concurrency.ring);
}

double DeviceQueue::time_of(const Event& reached) const { return origin_ + reached.seconds_since(workspace.origin()); }

}  // namespace refocal
