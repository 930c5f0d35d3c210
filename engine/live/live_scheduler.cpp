#include "engine/live/live_scheduler.hpp"

#include <bit>

#include "engine/platform/platform.hpp"
#include "engine/runtime/accumulate.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "engine/runtime/set_up.hpp"

namespace refocal {

/// A pass, and how far it has come. It takes its frames in batches, each of which may be cut into several chunks.
struct LiveScheduler::Lane final : Interface {
  Lane(const LivePass& planned, const std::map<ArrayId, FrameRing>& rings, Workspace& workspace,
       PreparedSteps& prepared)
      : pass(planned.pass), flow(planned.flow), plan(planned), worker(make_worker(pass, workspace, prepared)) {
    for (const ArrayId array : pass.graph.inputs) {
      const FrameRing& ring = rings.at(array);
      bindings.sources.push_back(&sources.emplace_back(ring.spec(), ring.data(), ring.kind()));
    }
    for (const ArrayId array : pass.graph.outputs) {
      const FrameRing& ring = rings.at(array);
      bindings.sinks.push_back(&sinks.emplace_back(ring.spec(), ring.data(), ring.kind()));
      if (is_total()) totals.push_back(platform::allocate_pages(2 * ring.spec().bytes()));
    }
    mover = std::make_unique<ChunkMover>(pass, bindings, worker, totals);
    Shape counts = tile_counts(pass.last_step().extents(), pass.tile);
    counts[flow.axis] = 1;
    chunks_per_batch = element_count(counts);
    reserve();
  }

  [[nodiscard]] bool is_total() const { return flow.kind == NodeFlow::Kind::total; }

  /// The `index`th chunk of these frames.
  [[nodiscard]] Region box(Interval frames, Index index) const {
    Shape extents = pass.last_step().extents();
    extents[flow.axis] = 1;
    Region region = nth_tile(extents, pass.tile, index);
    region[flow.axis] = frames;
    return region;
  }

  /// Batches are powers of two, so these few plans serve blocks of any size.
  void reserve() const {
    for (Index frames = 1; frames <= pass.tile[flow.axis]; frames *= 2) {
      const Index first = flow.kind == NodeFlow::Kind::head ? 0 : plan.nominal_frames() / 4;
      for (const Index chunk : std::set{Index{0}, chunks_per_batch / 2, chunks_per_batch - 1})
        reserve_for(pass.cover(box({first, frames}, chunk)).nodes, worker.operations);
    }
  }

  /// How far the batch is moved back, by whole periods of the window, to stay within the nominal length.
  [[nodiscard]] Index shift() const {
    const Index nominal = plan.nominal_frames();
    if (flow.kind == NodeFlow::Kind::head || batch.begin < nominal / 2) return 0;
    const Index period = flow.pace.window().divisor;
    return (batch.begin - nominal / 4) / period * period;
  }

  /// The current chunk, without its extent along the axis that leaves the loop-invariant arrays as they are.
  [[nodiscard]] Region invariant_box() const {
    Region region = box(batch, next_chunk);
    for (std::size_t i = pass.order.size(); i-- > 0;) {
      const std::size_t axis = pass.order[i];
      if (pass.tile[axis] == pass.last_step().domain[axis].extent) continue;
      region[axis] = {};
      break;
    }
    return region;
  }

  const Pass& pass;
  const NodeFlow& flow;
  const LivePass& plan;
  Worker worker;
  std::deque<MemorySource> sources;
  std::deque<MemorySink> sinks;
  PassBindings bindings;
  std::vector<Buffer> totals;
  std::unique_ptr<ChunkMover> mover;
  Index chunks_per_batch = 1;

  /// The latest batch, and the first of its chunks that has not been launched, or 0 if all have.
  Interval batch;
  Index next_chunk = 0;
  /// The frames whose results have been written.
  Index done = 0;
  bool is_finished = false;
  bool is_starved = false;
};

LiveScheduler::LiveScheduler(LivePlan plan, Device& device, Executor& executor, const std::vector<Source*>& sources,
                             const std::filesystem::path& scratch_folder, Monitor& monitor)
    : plan_(std::move(plan)),
      device_(device),
      workspace_(device, executor),
      later_workspace_(device, executor),
      taken_(plan_.flow.graph.outputs.size()) {
  device.activate();
  const auto folder_for = [&](const Plan& job) {
    return scratch_folder.empty() && job.scratch_file_bytes > 0 ? std::filesystem::temp_directory_path()
                                                                : scratch_folder;
  };
  if (plan_.opening) {
    for (const ArrayId array : plan_.opening->outputs) make_ring(array);
    Workspace workspace(device, executor);
    Job job(plan_.opening->plan, workspace, folder_for(plan_.opening->plan));
    diagnostics_ = run_once(job, *plan_.opening, sources, monitor);
    mark_complete(plan_.opening->outputs);
  }
  for (const auto& ring : plan_.rings) make_ring(ring.first);
  std::vector<const Pass*> passes;
  for (const LivePass& live : plan_.passes) passes.push_back(&live.pass);
  compile_steps(passes, workspace_);
  PreparedSteps prepared;
  for (const LivePass& live : plan_.passes) {
    monitor.progress(0, 1);
    lanes_.push_back(std::make_unique<Lane>(live, rings_, workspace_, prepared));
    if (live.flow.pace.overhang() == 0 || live.flow.pace.window().boundary != Boundary::zero) continue;
    for (const ArrayId array : live.pass.graph.inputs) {
      if (rings_.at(array).axis()) rings_.at(array).add_zero_frame(device);
    }
  }
  for (const OnceJob& later : plan_.later)
    later_.push_back(std::make_unique<Job>(later.plan, later_workspace_, folder_for(later.plan)));
  const Concurrency& concurrency = plan_.passes.front().pass.concurrency;
  workspace_.stream(concurrency.streams - 1);
  workspace_.events(concurrency.ring - 1);
  invariants_.resize(concurrency.streams);
}

LiveScheduler::~LiveScheduler() {
  if (!device_.was_reset()) workspace_.drain();
}

void LiveScheduler::make_ring(ArrayId array) {
  rings_.try_emplace(array, plan_.flow.graph.arrays[array], plan_.flow.arrays[array].axis, plan_.rings.at(array),
                     device_);
}

Index LiveScheduler::room_for_input() const {
  const ArrayId array = plan_.flow.graph.inputs.front();
  return room_in(array, rings_.at(array).written);
}

Interval LiveScheduler::untaken(std::size_t index) const {
  return {taken_[index], std::max<Index>(output(index).written - taken_[index], 0)};
}

Index LiveScheduler::room_in(ArrayId array, Index produced) const {
  const FrameRing& ring = rings_.at(array);
  Index oldest = ring.written;
  for (const auto& lane : lanes_) {
    if (!lane->is_finished && contains(lane->pass.graph.inputs, array))
      oldest = std::min(oldest, lane->flow.pace.oldest_needed(lane->done, ring.written));
  }
  for (std::size_t index = 0; index < taken_.size(); ++index) {
    if (plan_.flow.graph.outputs[index] == array) oldest = std::min(oldest, taken_[index]);
  }
  return ring.capacity() - (produced - oldest);
}

void LiveScheduler::note_if_finished(Lane& lane) {
  if (lane.is_finished) return;
  const bool is_head = lane.flow.kind == NodeFlow::Kind::head;
  lane.is_finished = is_head && lane.done == lane.plan.nominal_frames();
  for (const ArrayId array : lane.pass.graph.inputs) {
    const FrameRing& ring = rings_.at(array);
    lane.is_finished |= ring.axis() && ring.is_complete && lane.done == lane.flow.pace.length(ring.written);
  }
  if (!lane.is_finished) return;
  lane.is_starved = is_head ? lane.done < lane.plan.nominal_frames() : lane.is_total() && lane.done == 0;
  if (lane.is_starved) return;
  mark_complete(lane.pass.graph.outputs);
  for (const auto& [count, total] : plan_.counts) {
    if (!contains(lane.pass.graph.outputs, total)) continue;
    FrameRing& ring = rings_.at(count);
    *reinterpret_cast<double*>(ring.data()) = static_cast<double>(lane.done);
    ring.is_complete = true;
  }
}

void LiveScheduler::mark_complete(const std::vector<ArrayId>& arrays) {
  for (const ArrayId array : arrays) {
    FrameRing& ring = rings_.at(array);
    ring.is_complete = true;
    if (!ring.axis()) ring.written = 1;
  }
}

Index LiveScheduler::frames_to_start(const Lane& lane) const {
  const Index started = lane.batch.end();
  // A total's parts all land in one buffer.
  if (lane.is_finished || (lane.is_total() && lane.done < started)) return 0;
  Index frames = lane.pass.tile[lane.flow.axis];
  if (lane.flow.kind == NodeFlow::Kind::head) frames = std::min(frames, lane.plan.nominal_frames() - started);
  for (const ArrayId array : lane.pass.graph.inputs) {
    const FrameRing& ring = rings_.at(array);
    if (!ring.axis() && !ring.is_complete) return 0;
    if (!ring.axis()) continue;
    const Pace& pace = lane.flow.pace;
    frames = std::min(frames, (ring.is_complete ? pace.length(ring.written) : pace.settled(ring.written)) - started);
  }
  for (const ArrayId array : lane.pass.graph.outputs) {
    if (frames > 0 && rings_.at(array).axis()) frames = std::min(frames, room_in(array, started));
  }
  return frames > 0 ? static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(frames))) : 0;
}

void LiveScheduler::launch_ready() {
  for (const auto& lane : lanes_) note_if_finished(*lane);
  // The latest pass goes first, as that brings results out and frees room for the others.
  for (std::size_t pass = lanes_.size(); pass-- > 0;) {
    while (launch_next(pass)) {
    }
  }
}

Chunk LiveScheduler::next_chunk(const Lane& lane) const {
  const Index shift = lane.shift();
  const Window& window = lane.flow.pace.window();
  Chunk chunk{.coverage = lane.pass.cover(lane.box({lane.batch.begin - shift, lane.batch.size}, lane.next_chunk)),
              .sequence = launched_};
  for (const ArrayId array : lane.pass.graph.inputs) {
    chunk.places[array] = rings_.at(array).places_of(chunk.coverage.arrays[array],
                                                     shift / window.divisor * window.stride, window.boundary);
  }
  for (const ArrayId array : lane.pass.graph.outputs)
    chunk.places[array] = rings_.at(array).places_of(chunk.coverage.transferred(array), shift);
  if (lane.flow.is_positional) chunk.coverage.nodes.back()[lane.flow.axis].begin += shift;
  return chunk;
}

bool LiveScheduler::launch_next(std::size_t pass) {
  Lane& lane = *lanes_[pass];
  const Concurrency& concurrency = lane.pass.concurrency;
  if (std::ssize(flights_) == concurrency.ring) return false;
  if (lane.next_chunk == 0) {
    const Index frames = frames_to_start(lane);
    if (frames == 0) return false;
    lane.batch = {lane.batch.end(), frames};
  }
  Chunk chunk = next_chunk(lane);
  const std::pair invariants{pass, lane.invariant_box()};
  chunk.reuses_invariants = std::exchange(invariants_[launched_ % concurrency.streams], invariants) == invariants;
  Stream& stream = workspace_.stream(launched_ % concurrency.streams);
  Event& done = *workspace_.events(launched_ % concurrency.ring).downloaded;
  lane.mover->upload(chunk, stream);
  lane.mover->compute(chunk, stream);
  lane.mover->download(chunk, stream);
  stream.record(done);
  ++launched_;
  lane.next_chunk = (lane.next_chunk + 1) % lane.chunks_per_batch;
  flights_.push_back({pass, &done, lane.next_chunk == 0 ? std::optional(lane.batch) : std::nullopt});
  return true;
}

void LiveScheduler::await(const Flight& flight) {
  flight.done->wait();
  const Lane& lane = *lanes_[flight.pass];
  if (!flight.completes) return;
  for (std::size_t i = 0; i < lane.totals.size(); ++i) {
    // Each part counts as the last, so the ring always has the total so far.
    const FrameRing& ring = rings_.at(lane.pass.graph.outputs[i]);
    accumulate(lane.plan.accumulations[i], ring.spec(), {flight.completes->begin == 0, true}, ring.data(),
               lane.totals[i].as<double>(), workspace_.executor());
  }
}

void LiveScheduler::retire() {
  const Flight flight = flights_.front();
  flights_.pop_front();
  if (!flight.completes) return;
  Lane& lane = *lanes_[flight.pass];
  lane.done = flight.completes->end();
  for (const ArrayId array : lane.pass.graph.outputs) {
    if (FrameRing& ring = rings_.at(array); ring.axis()) ring.written = lane.done;
  }
}

std::optional<std::size_t> LiveScheduler::ready_job() const {
  const auto is_there = [&](ArrayId array) { return rings_.at(array).is_complete; };
  for (std::size_t index = 0; index < later_.size(); ++index) {
    if (later_[index] && std::ranges::all_of(plan_.later[index].inputs, is_there)) return index;
  }
  return std::nullopt;
}

Diagnostics LiveScheduler::run_once(Job& job, const OnceJob& planned, const std::vector<Source*>& sources,
                                    Monitor& monitor) {
  const std::vector<ArrayId>& inputs = plan_.flow.graph.inputs;
  std::deque<MemorySource> from_rings;
  std::deque<MemorySink> to_rings;
  PassBindings bindings;
  for (const ArrayId array : planned.inputs) {
    const auto ring = rings_.find(array);
    bindings.sources.push_back(
        ring == rings_.end() ? sources.at(std::ranges::find(inputs, array) - inputs.begin() - 1)
                             : &from_rings.emplace_back(ring->second.spec(), ring->second.data(), ring->second.kind()));
  }
  // A job joins partial results on the host, so all results pass through there.
  std::map<ArrayId, Buffer> staged;
  for (const ArrayId array : planned.outputs) {
    const FrameRing& ring = rings_.at(array);
    std::byte* data = ring.data();
    if (ring.kind() == MemoryKind::device) data = (staged[array] = allocate_bytes(ring.spec().bytes())).data();
    bindings.sinks.push_back(&to_rings.emplace_back(ring.spec(), data));
  }
  Diagnostics noticed = job.run(bindings.sources, bindings.sinks, monitor).diagnostics;
  for (const auto& [array, result] : staged) device_.copy_now(result.data(), rings_.at(array).data(), result.bytes());
  return noticed;
}

void LiveScheduler::run_job(std::size_t index, Monitor& monitor) {
  const Diagnostics noticed = run_once(*later_[index], plan_.later[index], {}, monitor);
  for (const auto& [name, count] : noticed.counters) diagnostics_.add(name, count);
}

void LiveScheduler::retire_job(std::size_t index) {
  mark_complete(plan_.later[index].outputs);
  later_[index].reset();
}

bool LiveScheduler::is_complete() const {
  return std::ranges::all_of(plan_.flow.graph.outputs, [&](ArrayId array) { return rings_.at(array).is_complete; });
}

bool LiveScheduler::has_all_heads() const {
  return std::ranges::all_of(lanes_, [](const auto& lane) {
    return lane->flow.kind != NodeFlow::Kind::head || lane->done == lane->plan.nominal_frames();
  });
}

std::string LiveScheduler::starved_step() const {
  for (const auto& lane : lanes_) {
    if (lane->is_starved) return lane->pass.last_step().name;
  }
  return {};
}

Diagnostics LiveScheduler::conclude() {
  for (const auto& lane : lanes_) {
    for (const auto& operation : lane->worker.operations) operation->conclude(diagnostics_);
  }
  return diagnostics_;
}

}  // namespace refocal
