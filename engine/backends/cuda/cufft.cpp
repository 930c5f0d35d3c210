#include "engine/backends/cuda/cufft.hpp"

#include <cufft.h>
#include <cufftXt.h>

#include "engine/backends/cuda/context.hpp"
#include "engine/backends/cuda/libraries.hpp"
#include "engine/core/error.hpp"
#include "engine/core/interface.hpp"
#include "engine/core/text.hpp"

namespace refocal::cuda {
namespace {

struct Cufft {
  platform::Library library = cufft_library().library;
  REFOCAL_LOAD(cufftCreate);
  REFOCAL_LOAD(cufftDestroy);
  REFOCAL_LOAD(cufftMakePlanMany64);
  REFOCAL_LOAD(cufftSetAutoAllocation);
  REFOCAL_LOAD(cufftSetStream);
  REFOCAL_LOAD(cufftSetWorkArea);
  REFOCAL_LOAD(cufftXtExec);
};

const Cufft& cufft() {
  static const Cufft loaded;
  return loaded;
}

void check_fft(cufftResult status, const char* call) {
  if (status == CUFFT_SUCCESS) return;
  const char* const cause = status == CUFFT_ALLOC_FAILED ? "the GPU is out of memory" : "see cufftResult";
  throw RunError(text("{} failed with status {}: {}", call, static_cast<int>(status), cause));
}

#define REFOCAL_CUFFT(function, ...) check_fft(cufft().function(__VA_ARGS__), #function)

cufftType type_of(const FftLayout& layout) {
  const bool single = layout.precision == Scalar::float32;
  if (layout.kind == FftKind::real_to_complex) return single ? CUFFT_R2C : CUFFT_D2Z;
  if (layout.kind == FftKind::complex_to_real) return single ? CUFFT_C2R : CUFFT_Z2D;
  return single ? CUFFT_C2C : CUFFT_Z2Z;
}

/// cuFFT batches along one axis: `outer` when it can, else `inner`, once for each outer index.
Index batch_of(const FftLayout& layout) { return layout.inner == 1 ? layout.outer : layout.inner; }

class Handle final : public Interface {
 public:
  Handle() { REFOCAL_CUFFT(cufftCreate, &value_); }
  ~Handle() override {
    context_.release([&] { cufft().cufftDestroy(value_); });
  }

  [[nodiscard]] cufftHandle get() const { return value_; }

 private:
  Context context_;
  cufftHandle value_ = 0;
};

}  // namespace

class FftPlans::Plan {
 public:
  Plan(const FftLayout& layout, Index batch) : batch_(batch) {
    std::vector<long long> sizes(layout.sizes.begin(), layout.sizes.end());
    long long* const embedding = layout.inner == 1 ? nullptr : sizes.data();
    REFOCAL_CUFFT(cufftSetAutoAllocation, handle_.get(), 0);
    REFOCAL_CUFFT(cufftMakePlanMany64, handle_.get(), static_cast<int>(sizes.size()), sizes.data(), embedding,
                  layout.inner, 1, embedding, layout.inner, 1, type_of(layout), batch, &work_bytes_);
  }

  [[nodiscard]] Index batch() const { return batch_; }
  [[nodiscard]] Index work_bytes() const { return static_cast<Index>(work_bytes_); }

  void enqueue(CUstream stream, FftKind kind, const std::byte* from, std::byte* to, std::byte* work) const {
    const bool forward = kind == FftKind::forward || kind == FftKind::real_to_complex;
    REFOCAL_CUFFT(cufftSetStream, handle_.get(), stream);
    REFOCAL_CUFFT(cufftSetWorkArea, handle_.get(), work);
    REFOCAL_CUFFT(cufftXtExec, handle_.get(), const_cast<std::byte*>(from), to,
                  forward ? CUFFT_FORWARD : CUFFT_INVERSE);
  }

 private:
  Handle handle_;
  Index batch_;
  std::size_t work_bytes_ = 0;
};

const FftPlans::Plan& FftPlans::fitting_plan(const FftLayout& layout, Index wanted, Index work_bytes) {
  FftLayout key = layout;
  key.outer = 1;
  if (key.kind == FftKind::inverse) key.kind = FftKind::forward;  // One plan runs both ways.
  for (Index batch = wanted;; batch = ceil_div(batch, 2)) {
    const Plan& plan = *recent_.find_or_make({key, batch}, [&] { return std::make_shared<const Plan>(key, batch); });
    if (plan.work_bytes() <= work_bytes) return plan;
    if (batch == 1) {
      throw RunError(text("cuFFT needs a work area of {} for a transform of {}, but {} was planned",
                          format_bytes(plan.work_bytes()), format_shape(layout.sizes), format_bytes(work_bytes)));
    }
  }
}

void FftPlans::reserve(const FftLayout& layout) {
  for (Index left = batch_of(layout); left > 0;) left %= fitting_plan(layout, left, layout.work_bytes()).batch();
}

void FftPlans::enqueue(CUstream stream, const FftLayout& layout, const std::byte* from, std::byte* to,
                       std::span<std::byte> work) {
  const Index work_bytes = layout.work_bytes();
  REFOCAL_CHECK(std::ssize(work) >= work_bytes && (!layout.is_real() || layout.inner == 1));
  const Index element = layout.complex_bytes();
  const Index spectrum = element_count(layout.spectrum_sizes()) * element;
  const Index real_signal = element_count(layout.sizes) * element / 2;
  const Index from_bytes = layout.kind == FftKind::real_to_complex ? real_signal : spectrum;
  const Index to_bytes = layout.kind == FftKind::complex_to_real ? real_signal : spectrum;

  for (Index done = 0; done < batch_of(layout);) {
    const Plan& plan = fitting_plan(layout, batch_of(layout) - done, work_bytes);
    for (; done + plan.batch() <= batch_of(layout); done += plan.batch()) {
      if (layout.inner == 1) {
        plan.enqueue(stream, layout.kind, from + done * from_bytes, to + done * to_bytes, work.data());
        continue;
      }
      for (Index slice = 0; slice < layout.outer; ++slice) {
        const Index offset = slice * layout.inner * spectrum + done * element;
        plan.enqueue(stream, layout.kind, from + offset, to + offset, work.data());
      }
    }
  }
}

}  // namespace refocal::cuda
