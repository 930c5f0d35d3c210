#include "engine/backends/cuda/cufft.hpp"
#include "engine/backends/cuda/driver.hpp"
#include "engine/backends/cuda/open.hpp"
#include "engine/backends/cuda/stream.hpp"
#include "engine/backends/cuda/survey.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::cuda {
namespace {

GpuTraits traits_of_gpu(int ordinal) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    REFOCAL_CUDA(cudaDeviceGetAttribute(&value, which, ordinal));
    return value;
  };
  const int capability =
      10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
  // CUDA does not tell how many lanes a multiprocessor has in single precision.
  const double lanes = capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
  return {.capability = capability,
          .shared_bytes_per_block = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
          .shared_bytes_per_multiprocessor = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
          .cache_bytes = attribute(cudaDevAttrL2CacheSize),
          .operations_per_second =
              lanes * attribute(cudaDevAttrMultiProcessorCount) * 1e3 * attribute(cudaDevAttrClockRate),
          .cost_of_double = static_cast<double>(attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio)),
          .has_watchdog = attribute(cudaDevAttrKernelExecTimeout) != 0};
}

class CudaDevice final : public Device {
 public:
  CudaDevice(const Gpu& gpu, Executor& executor)
      : ordinal_(gpu.ordinal),
        name_(gpu.name),
        traits_(traits_of_gpu(gpu.ordinal)),
        executor_(executor),
        set_up_stream_(cuda::make_stream(plans_)) {}

  [[nodiscard]] std::string id() const override { return text("cuda:{}", ordinal_); }
  [[nodiscard]] std::string description() const override { return name_; }
  [[nodiscard]] Backend backend() const override { return Backend::cuda; }
  [[nodiscard]] std::optional<GpuTraits> gpu() const override { return traits_; }
  [[nodiscard]] bool was_reset() const override { return !context_.is_alive(); }
  void activate() override { REFOCAL_CUDA(cudaSetDevice(ordinal_)); }
  [[nodiscard]] bool computes_on(MemoryKind kind) const override { return kind == MemoryKind::device; }
  [[nodiscard]] bool copies(MemoryKind kind) const override { return kind != MemoryKind::pageable; }

  [[nodiscard]] Index free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    REFOCAL_CUDA(cudaMemGetInfo(&free, &total));
    return static_cast<Index>(free);
  }

  [[nodiscard]] Buffer allocate(Index bytes) override {
    void* data = nullptr;
    const cudaError_t status = cudaMalloc(&data, bytes);
    if (status == cudaErrorMemoryAllocation) {
      discard(status);
      throw RunError(text("cannot allocate {} on {}, where {} is free; set a lower `memory`", format_bytes(bytes), id(),
                          format_bytes(free_bytes())));
    }
    check(status, "cudaMalloc", __FILE__, __LINE__);
    return {static_cast<std::byte*>(data), bytes,
            [context = context_](std::byte* memory) { context.release([&] { discard(cudaFree(memory)); }); }};
  }

  /// Touching huge pages in parallel and registering them is several times as fast as cudaHostAlloc.
  [[nodiscard]] Buffer allocate_pinned(Index bytes) override {
    const auto pages = std::make_shared<Buffer>(platform::allocate_pages(bytes));
    executor_.parallel_for(ceil_div(bytes, platform::kHugePageBytes), [&](Index page) {
      const Index end = std::min(bytes, (page + 1) * platform::kHugePageBytes);
      for (Index at = page * platform::kHugePageBytes; at < end; at += 4 * kKiB) pages->data()[at] = {};
    });
    REFOCAL_CUDA(cudaHostRegister(pages->data(), bytes, cudaHostRegisterPortable));
    return {pages->data(), bytes, [pages, context = context_](std::byte* memory) {
              context.release([&] { discard(cudaHostUnregister(memory)); });
            }};
  }

  /// cudaMemcpy may return before pageable data has landed, and our streams do not wait for the default one.
  void copy_now(const void* from, void* to, Index bytes) override {
    REFOCAL_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle_of(*set_up_stream_)));
    REFOCAL_CUDA(cudaStreamSynchronize(handle_of(*set_up_stream_)));
  }

  [[nodiscard]] std::unique_ptr<Stream> make_stream() override { return cuda::make_stream(plans_); }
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
  REFOCAL_CUDA(cudaSetDevice(ordinal));
  const Gpu gpu = describe_gpu(ordinal);
  if (const cudaError_t status = probe_kernel_image(); status != cudaSuccess) {
    discard(status);
    throw RunError(text("this build does not run on the {} (compute capability {}): {}", gpu.name,
                        format_capability(gpu.capability), cudaGetErrorString(status)));
  }
  return std::make_unique<CudaDevice>(gpu, executor);
}

}  // namespace refocal::cuda
