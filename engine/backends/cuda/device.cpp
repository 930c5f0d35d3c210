#include <bit>

#include "engine/backends/cuda/context.hpp"
#include "engine/backends/cuda/cufft.hpp"
#include "engine/backends/cuda/open.hpp"
#include "engine/backends/cuda/probe.hpp"
#include "engine/backends/cuda/stream.hpp"
#include "engine/backends/cuda/survey.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::cuda {
namespace {

GpuTraits traits_of_gpu(const Gpu& gpu) {
  const auto attribute = [&](CUdevice_attribute which) { return attribute_of_gpu(gpu.ordinal, which); };
  // CUDA does not tell how many lanes a multiprocessor has in single precision.
  const double lanes = gpu.capability == 60 || (gpu.capability >= 70 && gpu.capability <= 80) ? 64 : 128;
  return {.capability = gpu.capability,
          .shared_bytes_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
          .shared_bytes_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
          .cache_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          .operations_per_second = lanes * gpu.multiprocessors * 1e3 * attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
          .cost_of_double = static_cast<double>(attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)),
          .has_watchdog = attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0,
          .multiprocessors = gpu.multiprocessors,
          .can_cooperate = attribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) != 0};
}

class CudaDevice final : public Device {
 public:
  CudaDevice(const Gpu& gpu, Executor& executor)
      : ordinal_(gpu.ordinal),
        name_(gpu.name),
        traits_(traits_of_gpu(gpu)),
        executor_(executor),
        set_up_stream_(cuda::make_stream(traits_, plans_)) {}

  [[nodiscard]] std::string id() const override { return text("cuda:{}", ordinal_); }
  [[nodiscard]] std::string description() const override { return name_; }
  [[nodiscard]] Backend backend() const override { return Backend::cuda; }
  [[nodiscard]] std::optional<GpuTraits> gpu() const override { return traits_; }
  [[nodiscard]] bool was_reset() const override { return !context_.is_alive(); }
  void activate() override { make_current(ordinal_); }
  [[nodiscard]] bool computes_on(MemoryKind kind) const override { return kind == MemoryKind::device; }
  [[nodiscard]] bool copies(MemoryKind kind) const override { return kind != MemoryKind::pageable; }

  [[nodiscard]] Index free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    REFOCAL_DRIVER(cuMemGetInfo, &free, &total);
    return static_cast<Index>(free);
  }

  [[nodiscard]] Buffer allocate(Index bytes) override {
    if (bytes == 0) return {};
    CUdeviceptr address = 0;
    const CUresult status = driver().cuMemAlloc(&address, bytes);
    if (status == CUDA_ERROR_OUT_OF_MEMORY) {
      throw RunError(text("cannot allocate {} on {}, where {} is free; set a lower `memory`", format_bytes(bytes), id(),
                          format_bytes(free_bytes())));
    }
    check_driver(status, "cuMemAlloc");
    return {std::bit_cast<std::byte*>(address), bytes, [context = context_](std::byte* memory) {
              context.release([&] { driver().cuMemFree(address_of(memory)); });
            }};
  }

  /// Touching huge pages in parallel and registering them is several times as fast as cuMemHostAlloc.
  [[nodiscard]] Buffer allocate_pinned(Index bytes) override {
    const auto pages = std::make_shared<Buffer>(platform::allocate_pages(bytes));
    executor_.parallel_for(ceil_div(bytes, platform::kHugePageBytes), [&](Index page) {
      const Index end = std::min(bytes, (page + 1) * platform::kHugePageBytes);
      for (Index at = page * platform::kHugePageBytes; at < end; at += 4 * kKiB) pages->data()[at] = {};
    });
    REFOCAL_DRIVER(cuMemHostRegister, pages->data(), bytes, CU_MEMHOSTREGISTER_PORTABLE);
    return {pages->data(), bytes, [pages, context = context_](std::byte* memory) {
              context.release([&] { driver().cuMemHostUnregister(memory); });
            }};
  }

  /// cuMemcpy may return before pageable data has landed, and our streams do not wait for the default one.
  void copy_now(const void* from, void* to, Index bytes) override {
    if (bytes == 0) return;
    REFOCAL_DRIVER(cuMemcpyAsync, address_of(to), address_of(from), bytes, handle_of(*set_up_stream_));
    REFOCAL_DRIVER(cuStreamSynchronize, handle_of(*set_up_stream_));
  }

  [[nodiscard]] std::unique_ptr<Stream> make_stream() override { return cuda::make_stream(traits_, plans_); }
  [[nodiscard]] std::unique_ptr<Event> make_event() override { return cuda::make_event(); }
  void reserve(const FftLayout& layout) override { plans_.reserve(layout); }

 private:
  Context context_;
  int ordinal_;
  std::string name_;
  GpuTraits traits_;
  Executor& executor_;
  FftPlans plans_;
  std::unique_ptr<Stream> set_up_stream_;
};

}  // namespace

std::unique_ptr<Device> open_device(int ordinal, Executor& executor) {
  if (const int count = count_gpus(); ordinal >= count) {
    throw RunError(text("this machine has {}, counted from 0", counted(count, "GPU")));
  }
  check_build_runs_on(ordinal);
  return std::make_unique<CudaDevice>(describe_gpu(ordinal), executor);
}

}  // namespace refocal::cuda
