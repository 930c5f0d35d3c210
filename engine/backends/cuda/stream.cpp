#include "engine/backends/cuda/stream.hpp"

#include <limits>
#include <tuple>

#include "engine/backends/cuda/cufft.hpp"
#include "engine/backends/cuda/driver.hpp"
#include "engine/backends/cuda/host_call.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal::cuda {
namespace {

class CudaEvent final : public Event {
 public:
  CudaEvent() { REFOCAL_CUDA(cudaEventCreate(&handle_)); }
  ~CudaEvent() override {
    context_.release([&] { discard(cudaEventDestroy(handle_)); });
  }

  [[nodiscard]] cudaEvent_t handle() const { return handle_; }

  [[nodiscard]] bool reached() override {
    const cudaError_t status = cudaEventQuery(handle_);
    if (status != cudaErrorNotReady) check(status, "cudaEventQuery", __FILE__, __LINE__);
    return status == cudaSuccess;
  }

  void wait() override { REFOCAL_CUDA(cudaEventSynchronize(handle_)); }

  [[nodiscard]] double seconds_since(const Event& earlier) const override {
    float milliseconds = 0;
    REFOCAL_CUDA(cudaEventElapsedTime(&milliseconds, dynamic_cast<const CudaEvent&>(earlier).handle_, handle_));
    return milliseconds / 1e3;
  }

 private:
  Context context_;
  cudaEvent_t handle_ = nullptr;
};

class CudaStream final : public Stream {
 public:
  explicit CudaStream(FftPlans& plans) : plans_(plans) {
    REFOCAL_CUDA(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking));
  }

  ~CudaStream() override {
    context_.release([&] { discard(cudaStreamDestroy(handle_)); });
  }

  [[nodiscard]] cudaStream_t handle() const { return handle_; }
  [[nodiscard]] Backend backend() const override { return Backend::cuda; }

  void copy(const Runs& runs, const std::byte* from, std::byte* to) override {
    constexpr Index kWidestPitch = std::numeric_limits<int>::max();
    const auto [rows, pitch] = runs.innermost();
    const bool pitched = rows > 1 && std::max(pitch.from, pitch.to) <= kWidestPitch;
    for (Index run = 0; run < runs.count(); run += pitched ? rows : 1) {
      const std::byte* const source = from + runs[run].from;
      std::byte* const target = to + runs[run].to;
      if (pitched) {
        REFOCAL_CUDA(cudaMemcpy2DAsync(target, pitch.to, source, pitch.from, runs.run_bytes(), rows, cudaMemcpyDefault,
                                       handle_));
      } else {
        REFOCAL_CUDA(cudaMemcpyAsync(target, source, runs.run_bytes(), cudaMemcpyDefault, handle_));
      }
    }
  }

  void transform(const FftLayout& layout, const std::byte* from, std::byte* to, std::span<std::byte> work) override {
    plans_.enqueue(handle_, layout, from, to, work);
  }

  void record(Event& event) override {
    REFOCAL_CUDA(cudaEventRecord(dynamic_cast<CudaEvent&>(event).handle(), handle_));
  }

  void drain() noexcept override { discard(cudaStreamSynchronize(handle_)); }

 private:
  FftPlans& plans_;
  Context context_;
  cudaStream_t handle_ = nullptr;
};

}  // namespace

void check(cudaError_t status, const char* call, const char* file, int line) {
  if (status == cudaSuccess) return;
  discard(status);
  throw RunError(text("{}: {} ({} at {}:{})", cudaGetErrorName(status), cudaGetErrorString(status), call, file, line));
}

void discard(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
}

cudaStream_t handle_of(Stream& stream) { return dynamic_cast<CudaStream&>(stream).handle(); }

void wait_for(Stream& stream, const Event& event) {
  REFOCAL_CUDA(cudaStreamWaitEvent(handle_of(stream), dynamic_cast<const CudaEvent&>(event).handle(), 0));
}

void call_on_host(Stream& stream, std::function<void()> work) {
  using Work = std::function<void()>;
  auto pending = std::make_unique<Work>(std::move(work));
  const cudaHostFn_t run = [](void* owned) { (*std::unique_ptr<Work>(static_cast<Work*>(owned)))(); };
  REFOCAL_CUDA(cudaLaunchHostFunc(handle_of(stream), run, pending.get()));
  // The call owns it now. The driver drops a call only after an error that no later work on the GPU survives.
  std::ignore = pending.release();
}

std::unique_ptr<Event> make_event() { return std::make_unique<CudaEvent>(); }

std::unique_ptr<Stream> make_stream(FftPlans& plans) { return std::make_unique<CudaStream>(plans); }

}  // namespace refocal::cuda
