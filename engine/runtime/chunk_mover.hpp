#pragma once

#include <memory>
#include <vector>

#include "engine/planner/pass.hpp"
#include "engine/runtime/endpoint.hpp"
#include "engine/runtime/worker.hpp"

namespace refocal {

/// What a pass is connected to, in the order of its graph's inputs and outputs.
struct PassBindings {
  std::vector<Source*> sources;
  std::vector<Sink*> sinks;
};

/// Where a part of a chunk's region lies, in memory that the device can reach.
struct Place {
  /// As in UnwrappedPiece.
  Region part;
  Region frame;
  Block memory;
};

struct Chunk {
  Index index = 0;
  Coverage coverage;
  /// How many chunks its device has taken before it. That selects its stream and its staging buffers.
  Index sequence = 0;
  /// Whether the previous chunk on its stream left the loop-invariant arrays that it needs.
  bool reuses_invariants = false;
  /// The inputs and outputs that do not lie whole and dense in their endpoint's memory, as those in a ring do not.
  std::map<ArrayId, std::vector<Place>> places;
};

/// Does each phase of a chunk on one device, and knows where its arrays lie meanwhile. The scheduler decides when.
class ChunkMover {
 public:
  /// Takes all the memory that the pass needs on the device, which must be active. Devices share the `accumulators`:
  /// one for each output, and empty unless that is accumulated.
  ChunkMover(const Pass& pass, const PassBindings& bindings, const Worker& worker,
             const std::vector<Buffer>& accumulators);

  /// Whether chunks pass through the staging ring on that side. If not, `read` or `write` has nothing to do.
  [[nodiscard]] bool stages_input() const;
  [[nodiscard]] bool stages_output() const;
  /// The most bytes that one chunk has in the staging ring, for its inputs and outputs together.
  [[nodiscard]] Index staged_bytes() const;
  [[nodiscard]] bool reads_concurrently() const;
  [[nodiscard]] bool writes_concurrently() const;
  /// Whether steps read the staging buffer itself, which is then busy until they end.
  [[nodiscard]] bool computes_in_ring() const { return computes_in_ring_; }

  // `read` and `write` run on the executor. The other three only enqueue, and the transfers return whether there was
  // anything to copy.
  void read(const Chunk& chunk) const;
  void write(const Chunk& chunk) const;
  bool upload(const Chunk& chunk, Stream& stream) const;
  void compute(const Chunk& chunk, Stream& stream) const;
  bool download(const Chunk& chunk, Stream& stream) const;

 private:
  /// How one of the pass's inputs or outputs travels.
  template <class Byte>
  struct Port {
    ArrayId array = 0;
    /// The endpoint's own memory, if the device can reach it.
    std::optional<Storage<Byte>> direct;
    /// The first of its staging buffers, if it is not direct.
    std::byte* ring = nullptr;
    /// The accumulator for its partial results, or null if it has none.
    double* totals = nullptr;

    [[nodiscard]] bool is_staged() const { return !direct; }
  };

  template <class Byte>
  [[nodiscard]] Port<Byte> connect(ArrayId array, const Endpoint<Byte>& endpoint) const;
  void share_out_rings(Workspace& workspace);

  [[nodiscard]] bool is_skipped(const Chunk& chunk, ArrayId input) const;
  [[nodiscard]] std::byte* on_stream(const Chunk& chunk, const Slot& slot) const;

  template <class Byte>
  [[nodiscard]] std::byte* in_ring(const Chunk& chunk, const Port<Byte>& port) const;

  /// The port's chunk, if steps can use it where it lies; null if it needs a copy in the stream's memory.
  template <class Byte>
  [[nodiscard]] Byte* in_place(const Chunk& chunk, const Port<Byte>& port) const;

  [[nodiscard]] const std::byte* readable(const Chunk& chunk, ArrayId array) const;
  [[nodiscard]] std::byte* writable(const Chunk& chunk, ArrayId array) const;
  /// Returns exactly the region that a node asks for. If another reader made the chunk hold more, this enqueues a copy.
  [[nodiscard]] ConstBlock argument(const Chunk& chunk, const Argument& which, Stream& stream) const;

  const Pass& pass_;
  const PassBindings& bindings_;
  const Worker& worker_;
  Device& device_;
  Executor& executor_;
  bool computes_in_ring_;
  std::byte* device_memory_;
  std::vector<Port<const std::byte>> inputs_;
  std::vector<Port<std::byte>> outputs_;
};

}  // namespace refocal
