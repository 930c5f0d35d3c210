#include "engine/backends/cpu/fft.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "engine/backends/cpu/line_fft.hpp"
#include "engine/core/error.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::cpu {
namespace {

constexpr Index kElementsPerTask = 16 * kKiB;

std::unique_ptr<const LineFft> plan_lines(FftKind kind, Scalar precision, Index size,
                                          [[maybe_unused]] int vector_bytes) {
#ifdef REFOCAL_WIDE_FFTS
  if (vector_bytes == 64) return make_line_fft<64>(kind, precision, size);
  if (vector_bytes == 32) return make_line_fft<32>(kind, precision, size);
#endif
  return make_line_fft<16>(kind, precision, size);
}

/// Shares the lines along one axis among threads.
class AxisFft {
 public:
  AxisFft(FftKind kind, Scalar precision, Index size, int vector_bytes)
      : size_(size), plan_(plan_lines(kind, precision, size, vector_bytes)) {}

  void run(const FftLines& lines, Index outer, std::span<std::byte> work, Executor& executor) const {
    const Index count = outer * lines.inner;
    if (count == 0) return;
    const Index group = plan_->group_size(lines.inner, std::ssize(work) / executor.threads());
    const Index bytes = round_up(plan_->scratch_bytes(lines.inner, group), kCacheLine);
    // The work area is as large as the array, which may have fewer lines than a vector has lanes.
    const Buffer own = std::ssize(work) < bytes + kCacheLine ? allocate_bytes(bytes + kCacheLine) : Buffer();
    void* scratch = own.data() != nullptr ? own.data() : work.data();
    std::size_t room = own.data() != nullptr ? own.bytes() : work.size();
    REFOCAL_CHECK(std::align(kCacheLine, bytes, scratch, room) != nullptr);

    const Index task = group * ceil_div(kElementsPerTask, size_ * group);
    const Index workers =
        std::min({Index{executor.threads()}, static_cast<Index>(room) / bytes, ceil_div(count, task)});
    std::atomic<Index> next = 0;
    executor.parallel_for(workers, [&](Index worker) {
      for (Index start = 0; (start = next.fetch_add(task)) < count;) {
        for (Index first = start; first < std::min(start + task, count); first += group)
          plan_->run(lines, first, std::min(group, count - first), static_cast<std::byte*>(scratch) + worker * bytes);
      }
    });
  }

 private:
  Index size_;
  std::unique_ptr<const LineFft> plan_;
};

class AxisByAxisFft final : public Fft {
 public:
  AxisByAxisFft(const FftLayout& layout, int vector_bytes) {
    const bool forward = layout.kind == FftKind::forward || layout.kind == FftKind::real_to_complex;
    for (std::size_t axis = 0; axis + 1 < layout.sizes.size(); ++axis) {
      axes_.emplace_back(forward ? FftKind::forward : FftKind::inverse, layout.precision, layout.sizes[axis],
                         vector_bytes);
    }
    axes_.emplace_back(layout.kind, layout.precision, layout.sizes.back(), vector_bytes);
  }

  void run(const FftLayout& layout, const std::byte* from, std::byte* to, std::span<std::byte> work,
           Executor& executor) const override {
    REFOCAL_CHECK(!layout.is_real() || layout.inner == 1);
    const Shape bins = layout.spectrum_sizes();
    const std::size_t last = bins.size() - 1;
    const auto along = [&](std::size_t axis, const std::byte* source, std::byte* target) {
      axes_[axis].run({source, target, element_count(bins, axis + 1, bins.size()) * layout.inner},
                      layout.outer * element_count(bins, 0, axis), work, executor);
    };
    // The last axis changes the type, so the others are done on the complex side of it.
    const bool to_real = layout.kind == FftKind::complex_to_real;
    std::byte* const spectrum = to_real ? const_cast<std::byte*>(from) : to;
    if (!to_real) along(last, from, to);
    for (std::size_t axis = 0; axis < last; ++axis) along(axis, spectrum, spectrum);
    if (to_real) along(last, from, to);
  }

  void filter(const FftLayout& layout, const std::byte* from, const std::byte* gains, std::byte* to,
              std::span<std::byte> work, Executor& executor) const override {
    REFOCAL_CHECK(layout.kind == FftKind::forward && axes_.size() == 1);
    axes_[0].run({from, to, layout.inner, gains}, layout.outer, work, executor);
  }

 private:
  std::vector<AxisFft> axes_;
};

}  // namespace

int widest_fft_vectors() {
#ifdef REFOCAL_WIDE_FFTS
  if (__builtin_cpu_supports("avx512vl")) return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 16;
}

std::shared_ptr<const Fft> make_fft(const FftLayout& layout, int vector_bytes) {
  return std::make_shared<AxisByAxisFft>(layout, vector_bytes);
}

std::shared_ptr<const Fft> FftPlans::find(const FftLayout& layout) {
  const FftLayout one{.kind = layout.kind, .precision = layout.precision, .sizes = layout.sizes};
  return recent_.find_or_make(one, [&] { return make_fft(one, widest_fft_vectors()); });
}

void transform_now(const FftLayout& layout, const void* from, void* to) {
  const Buffer work = platform::allocate_pages(layout.work_bytes());
  CallingThread thread;
  FftPlans().find(layout)->run(layout, static_cast<const std::byte*>(from), static_cast<std::byte*>(to),
                               {work.data(), static_cast<std::size_t>(work.bytes())}, thread);
}

}  // namespace refocal::cpu
