#include "api/device_source.hpp"

#include "engine/backends/cuda/caller.hpp"

namespace refocal::api {
namespace {

/// Only options, and the search for a NaN, bring any of it to the host.
class DeviceSource final : public Source {
 public:
  DeviceSource(ArraySpec spec, const void* data, std::shared_ptr<const void> owner)
      : Source(std::move(spec)), data_(static_cast<const std::byte*>(data)), owner_(std::move(owner)) {}

  [[nodiscard]] std::optional<Storage<const std::byte>> storage() const override {
    return {{data_, MemoryKind::device}};
  }

  void read(const Region& part, const Block& into, Executor& /*executor*/) override {
    const Runs runs(part, whole(spec().shape), into.region, spec().dtype.bytes());
    for (Index run = 0; run < runs.count(); ++run)
      cuda::copy_to_host(data_ + runs[run].from, into.data + runs[run].to, runs.run_bytes());
  }

 private:
  const std::byte* data_;
  std::shared_ptr<const void> owner_;
};

}  // namespace

std::unique_ptr<Source> make_device_source(ArraySpec spec, const void* data, std::shared_ptr<const void> owner) {
  return std::make_unique<DeviceSource>(std::move(spec), data, std::move(owner));
}

}  // namespace refocal::api
