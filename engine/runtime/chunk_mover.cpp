#include "engine/runtime/chunk_mover.hpp"

#include <utility>

#include "engine/backends/cuda/marker.hpp"
#include "engine/core/error.hpp"
#include "engine/runtime/accumulate.hpp"

namespace refocal {
namespace {

constexpr auto kIsStaged = [](const auto& port) { return port.is_staged(); };
constexpr auto kIsConcurrent = [](const auto* endpoint) { return endpoint->is_concurrent(); };

/// Copies a part that lies inside the array, from a block that may be wrapped.
void copy_part(const Region& part, const ConstBlock& from, const Block& to, const ArraySpec& array, Stream& stream) {
  for (const auto& [piece, frame] : unwrap(from.region, array.shape)) {
    if (const Region common = intersect(part, piece); !is_empty(common))
      stream.copy(Runs(common, frame, to.region, array.dtype.bytes()), from.data, to.data);
  }
}

}  // namespace

ChunkMover::ChunkMover(const Pass& pass, const PassBindings& bindings, const Worker& worker,
                       const std::vector<Buffer>& accumulators)
    : pass_(pass),
      bindings_(bindings),
      worker_(worker),
      device_(worker.workspace->device()),
      executor_(worker.workspace->executor()),
      computes_in_ring_(device_.computes_on(MemoryKind::pinned)),
      device_memory_(worker.workspace->device_memory(pass.device_bytes())) {
  for (std::size_t i = 0; i < pass.graph.inputs.size(); ++i) {
    inputs_.push_back(connect(pass.graph.inputs[i], *bindings.sources[i]));
  }
  for (std::size_t i = 0; i < pass.graph.outputs.size(); ++i) {
    const ArrayId array = pass.graph.outputs[i];
    if (pass.accumulation(array) == Accumulation::none) {
      outputs_.push_back(connect(array, *bindings.sinks[i]));
    } else {
      outputs_.push_back({.array = array, .totals = accumulators[i].as<double>()});
    }
  }
  share_out_rings(*worker.workspace);
}

template <class Byte>
ChunkMover::Port<Byte> ChunkMover::connect(ArrayId array, const Endpoint<Byte>& endpoint) const {
  const std::optional<Storage<Byte>> storage = endpoint.storage();
  if (!storage || device_.copies(storage->kind)) return {.array = array, .direct = storage};
  if (storage->kind == MemoryKind::device) throw InputError("an array on a GPU cannot be processed on " + device_.id());
  return {.array = array};
}

void ChunkMover::share_out_rings(Workspace& workspace) {
  std::byte* next = workspace.pinned_memory(pass_.concurrency.ring * staged_bytes());
  const auto give_ring = [&](auto& port) {
    if (port.is_staged())
      port.ring = std::exchange(next, next + pass_.concurrency.ring * pass_.arrays[port.array].bytes);
  };
  std::ranges::for_each(inputs_, give_ring);
  std::ranges::for_each(outputs_, give_ring);
}

bool ChunkMover::stages_input() const { return std::ranges::any_of(inputs_, kIsStaged); }

bool ChunkMover::stages_output() const { return std::ranges::any_of(outputs_, kIsStaged); }

Index ChunkMover::staged_bytes() const {
  Index bytes = 0;
  for (const auto& port : inputs_) bytes += port.is_staged() ? pass_.arrays[port.array].bytes : 0;
  for (const auto& port : outputs_) bytes += port.is_staged() ? pass_.arrays[port.array].bytes : 0;
  return bytes;
}

bool ChunkMover::reads_concurrently() const { return std::ranges::all_of(bindings_.sources, kIsConcurrent); }

bool ChunkMover::writes_concurrently() const {
  // Partial results are joined in the order of their chunks, so that every run rounds alike.
  return pass_.partials == 1 && std::ranges::all_of(bindings_.sinks, kIsConcurrent);
}

bool ChunkMover::is_skipped(const Chunk& chunk, ArrayId input) const {
  return is_empty(chunk.coverage.arrays[input]) || (pass_.invariant_arrays[input] && chunk.reuses_invariants);
}

std::byte* ChunkMover::on_stream(const Chunk& chunk, const Slot& slot) const {
  return device_memory_ + chunk.sequence % pass_.concurrency.streams * pass_.stream_bytes + slot.offset;
}

template <class Byte>
std::byte* ChunkMover::in_ring(const Chunk& chunk, const Port<Byte>& port) const {
  return port.ring + chunk.sequence % pass_.concurrency.ring * pass_.arrays[port.array].bytes;
}

template <class Byte>
Byte* ChunkMover::in_place(const Chunk& chunk, const Port<Byte>& port) const {
  // An output's halo has no place in its sink.
  if (chunk.coverage.trimmed.contains(port.array)) return nullptr;
  // A loop-invariant array cannot stay in the ring, because later chunks take over its staging buffer.
  if (!port.direct) return computes_in_ring_ && !pass_.invariant_arrays[port.array] ? in_ring(chunk, port) : nullptr;
  const ArraySpec& spec = pass_.graph.arrays[port.array];
  const Region& region = chunk.coverage.arrays[port.array];
  if (const auto places = chunk.places.find(port.array); places != chunk.places.end()) {
    if (places->second.size() != 1 || !device_.computes_on(port.direct->kind)) return nullptr;
    const Block& memory = places->second.front().memory;
    const Runs runs(region, memory.region, region, spec.dtype.bytes());
    return runs.count() == 1 ? memory.data + runs[0].from : nullptr;
  }
  const bool aligned = reinterpret_cast<Index>(port.direct->data) % spec.dtype.bytes() == 0;
  if (!aligned || !device_.computes_on(port.direct->kind) || !is_contiguous(region, spec.shape)) return nullptr;
  return port.direct->data + offset_in(region, whole(spec.shape)) * spec.dtype.bytes();
}

std::byte* ChunkMover::writable(const Chunk& chunk, ArrayId array) const {
  const auto port = std::ranges::find(outputs_, array, &Port<std::byte>::array);
  std::byte* const data = port == outputs_.end() ? nullptr : in_place(chunk, *port);
  return data != nullptr ? data : on_stream(chunk, pass_.arrays[array]);
}

const std::byte* ChunkMover::readable(const Chunk& chunk, ArrayId array) const {
  const auto port = std::ranges::find(inputs_, array, &Port<const std::byte>::array);
  const std::byte* const data = port == inputs_.end() ? nullptr : in_place(chunk, *port);
  return data != nullptr ? data : writable(chunk, array);
}

void ChunkMover::read(const Chunk& chunk) const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const auto& port = inputs_[i];
    if (!port.is_staged() || is_skipped(chunk, port.array)) continue;
    for (const auto& [part, frame] : unwrap(chunk.coverage.arrays[port.array], pass_.graph.arrays[port.array].shape)) {
      bindings_.sources[i]->read(part, {in_ring(chunk, port), frame}, executor_);
    }
  }
}

bool ChunkMover::upload(const Chunk& chunk, Stream& stream) const {
  bool copied = false;
  for (const auto& port : inputs_) {
    if (is_skipped(chunk, port.array) || in_place(chunk, port) != nullptr) continue;
    const auto& [shape, dtype] = pass_.graph.arrays[port.array];
    const Region& region = chunk.coverage.arrays[port.array];
    std::byte* const target = on_stream(chunk, pass_.arrays[port.array]);
    if (const auto places = chunk.places.find(port.array); places != chunk.places.end()) {
      for (const auto& [part, frame, memory] : places->second)
        stream.copy(Runs(part, memory.region, frame, dtype.bytes()), memory.data, target);
    } else if (port.direct) {
      const std::byte* const source = port.direct->data;
      for (const auto& [part, frame] : unwrap(region, shape))
        stream.copy(Runs(part, whole(shape), frame, dtype.bytes()), source, target);
    } else {
      stream.copy(Runs(region, region, region, dtype.bytes()), in_ring(chunk, port), target);
    }
    copied = true;
  }
  return copied;
}

ConstBlock ChunkMover::argument(const Chunk& chunk, const Argument& which, Stream& stream) const {
  const ArrayId array = pass_.graph.nodes[which.node].inputs[which.input];
  ConstBlock present{readable(chunk, array), chunk.coverage.arrays[array]};
  const auto wanted = chunk.coverage.cropped.find(which);
  if (wanted == chunk.coverage.cropped.end() || wanted->second == present.region) return present;
  const ArraySpec& spec = pass_.graph.arrays[array];
  std::byte* const crop = on_stream(chunk, pass_.crops.at(which));
  for (const auto& [part, frame] : unwrap(wanted->second, spec.shape))
    copy_part(part, present, {crop, frame}, spec, stream);
  return {crop, wanted->second};
}

void ChunkMover::compute(const Chunk& chunk, Stream& stream) const {
  for (std::size_t index = 0; index < pass_.graph.nodes.size(); ++index) {
    const Region& domain = chunk.coverage.nodes[index];
    if (is_empty(domain) || (pass_.invariant_nodes[index] && chunk.reuses_invariants)) continue;
    const Slot& scratch = pass_.scratch[index];
    Launch launch{.domain = domain, .scratch = {on_stream(chunk, scratch), static_cast<std::size_t>(scratch.bytes)}};
    for (std::size_t input = 0; input < pass_.graph.nodes[index].inputs.size(); ++input) {
      launch.inputs.push_back(argument(chunk, {index, input}, stream));
    }
    for (const ArrayId array : pass_.graph.nodes[index].outputs) {
      launch.outputs.push_back({writable(chunk, array), chunk.coverage.arrays[array]});
    }
    const cuda::Marker marker(pass_.graph.nodes[index].step->signature().name.c_str());
    worker_.operations[index]->enqueue(stream, launch);
  }
}

bool ChunkMover::download(const Chunk& chunk, Stream& stream) const {
  bool copied = false;
  for (const auto& port : outputs_) {
    if (in_place(chunk, port) != nullptr) continue;
    const ArraySpec& spec = pass_.graph.arrays[port.array];
    const Region& region = chunk.coverage.transferred(port.array);
    const ConstBlock result{on_stream(chunk, pass_.arrays[port.array]), chunk.coverage.arrays[port.array]};
    if (const auto places = chunk.places.find(port.array); places != chunk.places.end()) {
      for (const Place& place : places->second) copy_part(place.part, result, place.memory, spec, stream);
    } else {
      const Block to = port.direct ? Block{port.direct->data, whole(spec.shape)} : Block{in_ring(chunk, port), region};
      copy_part(region, result, to, spec, stream);
    }
    copied = true;
  }
  return copied;
}

void ChunkMover::write(const Chunk& chunk) const {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const auto& port = outputs_[i];
    if (!port.is_staged()) continue;
    const ConstBlock result{in_ring(chunk, port), chunk.coverage.transferred(port.array)};
    if (port.totals != nullptr) {
      const ArraySpec tile{shape_of(result.region), pass_.graph.arrays[port.array].dtype};
      const PartialPosition position{chunk.index % pass_.partials == 0, (chunk.index + 1) % pass_.partials == 0};
      accumulate(pass_.accumulation(port.array), tile, position, in_ring(chunk, port), port.totals, executor_);
      if (!position.last) continue;
    }
    bindings_.sinks[i]->write(result, executor_);
  }
}

}  // namespace refocal
