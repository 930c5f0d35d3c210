#include "engine/backends/cuda/stream.hpp"

#include <limits>
#include <tuple>

#include "engine/backends/cuda/context.hpp"
#include "engine/backends/cuda/cufft.hpp"
#include "engine/backends/cuda/host_call.hpp"
#include "engine/backends/cuda/launch.hpp"

namespace refocal::cuda {
namespace {

class CudaEvent final : public Event {
 public:
  CudaEvent() { REFOCAL_DRIVER(cuEventCreate, &handle_, CU_EVENT_DEFAULT); }
  ~CudaEvent() override {
    context_.release([&] { driver().cuEventDestroy(handle_); });
  }

  [[nodiscard]] CUevent handle() const { return handle_; }

  [[nodiscard]] bool reached() override {
    const CUresult status = driver().cuEventQuery(handle_);
    if (status != CUDA_ERROR_NOT_READY) check_driver(status, "cuEventQuery");
    return status == CUDA_SUCCESS;
  }

  void wait() override { REFOCAL_DRIVER(cuEventSynchronize, handle_); }

  [[nodiscard]] double seconds_since(const Event& earlier) const override {
    float milliseconds = 0;
    REFOCAL_DRIVER(cuEventElapsedTime, &milliseconds, dynamic_cast<const CudaEvent&>(earlier).handle_, handle_);
    return milliseconds / 1e3;
  }

 private:
  Context context_;
  CUevent handle_ = nullptr;
};

class CudaStream final : public Stream {
 public:
  CudaStream(const GpuTraits& gpu, FftPlans& plans) : gpu_(gpu), plans_(plans) {
    REFOCAL_DRIVER(cuStreamCreate, &handle_, CU_STREAM_NON_BLOCKING);
  }

  ~CudaStream() override {
    context_.release([&] { driver().cuStreamDestroy(handle_); });
  }

  [[nodiscard]] CUstream handle() const { return handle_; }
  [[nodiscard]] const GpuTraits& gpu() const { return gpu_; }
  [[nodiscard]] Backend backend() const override { return Backend::cuda; }

  void copy(const Runs& runs, const std::byte* from, std::byte* to) override {
    constexpr Index kWidestPitch = std::numeric_limits<int>::max();
    const auto [rows, pitch] = runs.innermost();
    const bool pitched = rows > 1 && std::max(pitch.from, pitch.to) <= kWidestPitch;
    for (Index run = 0; run < runs.count(); run += pitched ? rows : 1) {
      const std::byte* const source = from + runs[run].from;
      std::byte* const target = to + runs[run].to;
      if (pitched) {
        copy_rows(source, pitch.from, target, pitch.to, runs.run_bytes(), rows);
      } else {
        REFOCAL_DRIVER(cuMemcpyAsync, address_of(target), address_of(source), runs.run_bytes(), handle_);
      }
    }
  }

  void transform(const FftLayout& layout, const std::byte* from, std::byte* to, std::span<std::byte> work) override {
    plans_.enqueue(handle_, layout, from, to, work);
  }

  void record(Event& event) override {
    REFOCAL_DRIVER(cuEventRecord, dynamic_cast<CudaEvent&>(event).handle(), handle_);
  }

  void drain() noexcept override { driver().cuStreamSynchronize(handle_); }

 private:
  /// Unlike the driver's copy in two dimensions, that in three takes any pitch.
  void copy_rows(const std::byte* from, Index from_pitch, std::byte* to, Index to_pitch, Index bytes, Index rows) {
    CUDA_MEMCPY3D copy{};
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    copy.srcDevice = address_of(from);
    copy.srcPitch = from_pitch;
    copy.dstDevice = address_of(to);
    copy.dstPitch = to_pitch;
    copy.WidthInBytes = bytes;
    copy.Height = copy.srcHeight = copy.dstHeight = rows;
    copy.Depth = 1;
    REFOCAL_DRIVER(cuMemcpy3DAsync, &copy, handle_);
  }

  const GpuTraits& gpu_;
  FftPlans& plans_;
  Context context_;
  CUstream handle_ = nullptr;
};

}  // namespace

CUstream handle_of(Stream& stream) { return dynamic_cast<CudaStream&>(stream).handle(); }

const GpuTraits& traits_of(Stream& stream) { return dynamic_cast<CudaStream&>(stream).gpu(); }

void clear(Stream& stream, void* memory, Index bytes) {
  REFOCAL_DRIVER(cuMemsetD8Async, address_of(memory), 0, bytes, handle_of(stream));
}

void wait_for(Stream& stream, const Event& event) {
  REFOCAL_DRIVER(cuStreamWaitEvent, handle_of(stream), dynamic_cast<const CudaEvent&>(event).handle(), 0);
}

void call_on_host(Stream& stream, std::function<void()> work) {
  using Work = std::function<void()>;
  auto pending = std::make_unique<Work>(std::move(work));
  const CUhostFn run = [](void* owned) { (*std::unique_ptr<Work>(static_cast<Work*>(owned)))(); };
  REFOCAL_DRIVER(cuLaunchHostFunc, handle_of(stream), run, pending.get());
  // The call owns it now. The driver drops a call only after an error that no later work on the GPU survives.
  std::ignore = pending.release();
}

std::unique_ptr<Event> make_event() { return std::make_unique<CudaEvent>(); }

std::unique_ptr<Stream> make_stream(const GpuTraits& gpu, FftPlans& plans) {
  return std::make_unique<CudaStream>(gpu, plans);
}

}  // namespace refocal::cuda
