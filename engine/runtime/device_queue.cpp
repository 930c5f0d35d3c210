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
}

ChunkInFlight& DeviceQueue::take(Index index) {
  const Index sequence = taken++;
  const Index group = index / pass_.invariant_reuse;
  const bool reuses_invariants = std::exchange(invariant_groups_[sequence % pass_.concurrency.streams], group) == group;
  ChunkInFlight& next = in_flight.emplace_back();
  next.chunk = {index, pass_.cover(pass_.chunk(index)), sequence, reuses_invariants};
  return next;
}

void DeviceQueue::launch() {
  ChunkInFlight& next = chunk_in_flight(launched);
  Stream& stream = workspace.stream(launched % pass_.concurrency.streams);
  const ChunkEvents& events = workspace.events(launched % pass_.concurrency.ring);
  const auto record = [&](Event& event) {
    stream.record(event);
    return &event;
  };
  // The first chunk finds its stream idle, so its start ties the events to the host's clock.
  if (launched == 0) origin_ = now();
  next.started = record(launched == 0 ? workspace.origin() : *events.started);
  next.uploaded = mover.upload(next.chunk, stream) ? record(*events.uploaded) : next.started;
  mover.compute(next.chunk, stream);
  next.computed = record(*events.computed);
  next.downloaded = mover.download(next.chunk, stream) ? record(*events.downloaded) : next.computed;
  ++launched;
}

Index DeviceQueue::backlog() {
  computed_ = std::max(computed_, finished);
  while (computed_ < launched && chunk_in_flight(computed_).computed->reached()) ++computed_;
  return taken - computed_;
}

Index DeviceQueue::stream_number(const Chunk& chunk) const {
  return number_ * pass_.concurrency.streams + chunk.sequence % pass_.concurrency.streams;
}

double DeviceQueue::time_of(const Event& reached) const {
  return origin_ + (&reached == &workspace.origin() ? 0 : reached.seconds_since(workspace.origin()));
}

}  // namespace refocal
