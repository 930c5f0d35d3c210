#include "ops/host_step.hpp"

#include <algorithm>
#include <mutex>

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
};

/// Computes items, and remembers the last. Where a pass cuts only what follows the step, many chunks ask for the same.
class ItemCache {
 public:
  explicit ItemCache(const ItemMap& map) : map_(map) {}

  void compute(Index item, const std::byte* inputs, std::byte* outputs) {
    const std::span from(inputs + item * map_.from_bytes, map_.from_bytes);
    const std::span to(outputs + item * map_.to_bytes, map_.to_bytes);
    if (const std::scoped_lock lock(mutex_); std::ranges::equal(from, from_)) {
      std::ranges::copy(to_, to.begin());
      return;
    }
    map_.function(from.data(), to.data());
    remember({from.begin(), from.end()}, {to.begin(), to.end()});
  }

  void clear() { remember({}, {}); }

 private:
  void remember(std::vector<std::byte> from, std::vector<std::byte> to) {
    const std::scoped_lock lock(mutex_);
    from_ = std::move(from);
    to_ = std::move(to);
  }

  const ItemMap& map_;
  std::mutex mutex_;
  std::vector<std::byte> from_;
  std::vector<std::byte> to_;
};

class ItemsInPlace final : public Operation {
 public:
  explicit ItemsInPlace(const ItemMap& map) : map_(map), cache_(map) {}

  void enqueue(Stream& stream, const Launch& launch) override {
    dynamic_cast<cpu::Stream&>(stream).post([this, count = map_.count_in(launch), from = launch.inputs[0].data,
                                             to = launch.outputs[0].data](Executor& executor) {
      executor.parallel_for(count, [&](Index item) { cache_.compute(item, from, to); });
    });
  }

  void conclude(Diagnostics& /*diagnostics*/) override { cache_.clear(); }

 private:
  const ItemMap& map_;
  ItemCache cache_;
};

/// Takes items from a GPU to pinned memory and back. The streams share that memory, so each waits for the one that used
/// it last. That costs little, as the driver runs host functions one at a time anyway.
class ItemsThroughHost final : public Operation {
 public:
  ItemsThroughHost(const ItemMap& map, Index items, Device& device)
      : map_(map),
        cache_(map),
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

  void conclude(Diagnostics& /*diagnostics*/) override {
    cache_.clear();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void compute(Index count) noexcept {
    try {
      for (Index item = 0; item < count; ++item) cache_.compute(item, from_.data(), to_.data());
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  const ItemMap& map_;
  ItemCache cache_;
  /// How many items the pinned buffers hold.
  Index capacity_;
  Buffer from_;
  Buffer to_;
  std::unique_ptr<Event> released_;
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
                                           const ArraySpec& item, HostFunction function) {
  Shape shape(input.shape.begin(), input.shape.begin() + static_cast<Index>(batch));
  shape.insert(shape.end(), item.shape.begin(), item.shape.end());
  Signature signature = Signature::elementwise(std::move(name), shape, item.dtype);
  for (std::size_t axis = batch; axis < shape.size(); ++axis) signature.domain[axis].divisible = false;
  signature.inputs[0].resize(batch);
  signature.inputs[0].resize(input.rank());
  signature.position_free = true;
  // No work is stated. None of it is a kernel, and the planner would cut the other steps in vain to shorten it.
  const Index from_bytes = element_count(input.shape, batch, input.rank()) * input.dtype.bytes();
  return std::make_shared<HostStep>(std::move(signature),
                                    ItemMap{batch, from_bytes, item.bytes(), std::move(function)});
}

}  // namespace refocal
