#include "ops/host_step.hpp"

#include <algorithm>
#include <cstring>

#include "engine/backends/cpu/stream.hpp"
#include "engine/backends/cuda/host_call.hpp"

namespace refocal {
namespace {

struct ItemMap {
  std::size_t batch;
  Index from_bytes;
  Index to_bytes;
  HostFunction function;

  [[nodiscard]] Index count_in(const Launch& launch) const { return element_count(shape_of(launch.domain), 0, batch); }
  void apply(Index item, const std::byte* from, std::byte* to) const {
    function(from + item * from_bytes, to + item * to_bytes);
  }
};

class ItemsInPlace final : public Operation {
 public:
  explicit ItemsInPlace(const ItemMap& map) : map_(map) {}

  void enqueue(Stream& stream, const Launch& launch) override {
    dynamic_cast<cpu::Stream&>(stream).post([&map = map_, count = map_.count_in(launch), from = launch.inputs[0].data,
                                             to = launch.outputs[0].data](Executor& executor) {
      executor.parallel_for(count, [&](Index item) { map.apply(item, from, to); });
    });
  }

 private:
  const ItemMap& map_;
};

/// Takes items from a GPU to pinned memory and back. The streams share that memory, so each waits for the one that used
/// it last. That costs little, as the driver runs host functions one at a time anyway.
class ItemsThroughHost final : public Operation {
 public:
  ItemsThroughHost(const ItemMap& map, Index items, Device& device)
      : map_(map),
        capacity_(std::max<Index>(std::min(items, kMiB / map.from_bytes), 1)),
        from_(device.allocate_pinned(capacity_ * map.from_bytes)),
        to_(device.allocate_pinned(capacity_ * map.to_bytes)),
        released_(device.make_event()) {}

  void enqueue(Stream& stream, const Launch& launch) override {
    const auto copy = [&](const std::byte* from, std::byte* to, Index bytes) {
      const Region all = whole({bytes});
      stream.copy({all, all, all, 1}, from, to);
    };
    if constexpr (kBuiltWithCuda) cuda::wait_for(stream, *released_);
    for (Index first = 0, end = map_.count_in(launch); first < end; first += capacity_) {
      const Index count = std::min(capacity_, end - first);
      copy(launch.inputs[0].data + first * map_.from_bytes, from_.data(), count * map_.from_bytes);
      if constexpr (kBuiltWithCuda) cuda::call_on_host(stream, [this, count] { compute(count); });
      copy(to_.data(), launch.outputs[0].data + first * map_.to_bytes, count * map_.to_bytes);
    }
    stream.record(*released_);
  }

  /// The next run starts afresh, so that it takes the time of its own work.
  void conclude(Diagnostics& /*diagnostics*/) override {
    computed_.clear();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void compute(Index count) noexcept {
    try {
      // Each stream asks for what does not change from chunk to chunk, and the first one's results are still there.
      const std::size_t bytes = count * map_.from_bytes;
      if (computed_.size() == bytes && std::memcmp(computed_.data(), from_.data(), bytes) == 0) return;
      computed_.clear();
      for (Index item = 0; item < count; ++item) map_.apply(item, from_.data(), to_.data());
      computed_.assign(from_.data(), from_.data() + bytes);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  const ItemMap& map_;
  /// How many items the pinned buffers hold.
  Index capacity_;
  Buffer from_;
  Buffer to_;
  std::unique_ptr<Event> released_;
  /// The items whose results are in `to_`.
  std::vector<std::byte> computed_;
  std::exception_ptr failure_;
};

class HostStep final : public Step {
 public:
  HostStep(Signature signature, ItemMap map) : Step(std::move(signature)), map_(std::move(map)) {}

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    if (device.backend() == Backend::cpu) return std::make_unique<ItemsInPlace>(map_);
    return std::make_unique<ItemsThroughHost>(map_, element_count(signature().extents(), 0, map_.batch), device);
  }

 private:
  ItemMap map_;
};

}  // namespace

std::shared_ptr<const Step> make_host_step(std::string name, const ArraySpec& input, std::size_t batch,
                                           const ArraySpec& item, double work, HostFunction function) {
  Shape shape(input.shape.begin(), input.shape.begin() + static_cast<Index>(batch));
  shape.insert(shape.end(), item.shape.begin(), item.shape.end());
  Signature signature = Signature::elementwise(std::move(name), shape, item.dtype);
  for (std::size_t axis = batch; axis < shape.size(); ++axis) signature.domain[axis].divisible = false;
  signature.inputs[0].resize(batch);
  signature.inputs[0].resize(input.rank());
  signature.position_free = true;
  // Chunks are bounded by the pace of a whole device, and one core is about this many times slower than a GPU.
  constexpr double kSlowdown = 1000;
  signature.work = kSlowdown * work / static_cast<double>(item.elements());
  const Index from_bytes = element_count(input.shape, batch, input.rank()) * input.dtype.bytes();
  return std::make_shared<HostStep>(std::move(signature),
                                    ItemMap{batch, from_bytes, item.bytes(), std::move(function)});
}

}  // namespace refocal
