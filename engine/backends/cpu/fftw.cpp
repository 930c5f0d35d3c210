#include "engine/backends/cpu/fftw.hpp"

#include <fftw3.h>

#include <atomic>
#include <cstring>
#include <mutex>

#include "engine/backends/cpu/prefetch.hpp"
#include "engine/backends/cpu/transpose.hpp"
#include "engine/backends/cpu/vectorised.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::cpu {
namespace {

/// Neighbouring columns are transformed together, so that each cache line is fetched once.
constexpr Index kColumnsAtOnce = 32;
/// FFTW runs a plan on any array that has this alignment.
constexpr Index kFftwAlignment = 16;
constexpr Index kElementsPerTask = 16 * kKiB;

/// Only FFTW's execute functions are thread-safe.
std::mutex planner_mutex;

template <class Real>
struct Api;

template <>
struct Api<float> {
  using Plan = fftwf_plan_s;
  using Pair = fftwf_complex;
  static constexpr auto kPlanComplex = fftwf_plan_guru64_dft;
  static constexpr auto kPlanFromReal = fftwf_plan_guru64_dft_r2c;
  static constexpr auto kPlanToReal = fftwf_plan_guru64_dft_c2r;
  static constexpr auto kRunComplex = fftwf_execute_dft;
  static constexpr auto kRunFromReal = fftwf_execute_dft_r2c;
  static constexpr auto kRunToReal = fftwf_execute_dft_c2r;
  static constexpr auto kDestroy = fftwf_destroy_plan;
};

template <>
struct Api<double> {
  using Plan = fftw_plan_s;
  using Pair = fftw_complex;
  static constexpr auto kPlanComplex = fftw_plan_guru64_dft;
  static constexpr auto kPlanFromReal = fftw_plan_guru64_dft_r2c;
  static constexpr auto kPlanToReal = fftw_plan_guru64_dft_c2r;
  static constexpr auto kRunComplex = fftw_execute_dft;
  static constexpr auto kRunFromReal = fftw_execute_dft_r2c;
  static constexpr auto kRunToReal = fftw_execute_dft_c2r;
  static constexpr auto kDestroy = fftw_destroy_plan;
};

/// Transforms along one axis. Every line goes through one aligned, out-of-place plan, which is fast even with
/// FFTW_ESTIMATE. A line's result therefore depends neither on its position nor on the run.
template <class Real>
class AxisFft {
 public:
  AxisFft(FftKind kind, Index size)
      : kind_(kind), size_(size), pitch_(round_up(size * Index{sizeof(Element)}, kBufferAlignment)) {
    const Buffer sample = platform::allocate_pages(2 * pitch_);
    std::byte* const from = sample.data();
    std::byte* const to = from + pitch_;
    const fftw_iodim64 line{size, 1, 1};
    const std::lock_guard lock(planner_mutex);
    if (kind == FftKind::real_to_complex) {
      plan_.reset(Fftw::kPlanFromReal(1, &line, 0, nullptr, reals(from), pairs(to), FFTW_ESTIMATE));
    } else if (kind == FftKind::complex_to_real) {
      plan_.reset(Fftw::kPlanToReal(1, &line, 0, nullptr, pairs(from), reals(to), FFTW_ESTIMATE));
    } else {
      const int sign = kind == FftKind::forward ? FFTW_FORWARD : FFTW_BACKWARD;
      plan_.reset(Fftw::kPlanComplex(1, &line, 0, nullptr, pairs(from), pairs(to), sign, FFTW_ESTIMATE));
    }
    if (!plan_) throw RunError(text("FFTW cannot plan a transform of {} samples", size));
  }

  /// Transforms the middle axis of (outer, size, inner). With gains, it filters that axis, as Fft::filter does.
  void run(Index outer, Index inner, const std::byte* from, std::byte* to, std::span<std::byte> work,
           Executor& executor, const Complex<Real>* gains = nullptr) const {
    const Index line_pairs = std::ssize(work) / (2 * pitch_);
    REFOCAL_CHECK(line_pairs >= 1);
    const Index width = std::min({inner, kColumnsAtOnce, line_pairs});
    const Index groups_across = ceil_div(inner, width);
    const Index groups = outer * groups_across;
    const Index groups_per_task = ceil_div(kElementsPerTask, size_ * width);
    std::atomic<Index> next = 0;
    const Index workers = std::min({Index{executor.threads()}, line_pairs / width, ceil_div(groups, groups_per_task)});
    executor.parallel_for(workers, [&](Index worker) {
      std::byte* const lines = work.data() + worker * 2 * width * pitch_;
      for (Index first = 0; (first = next.fetch_add(groups_per_task)) < groups;) {
        for (Index group = first; group < std::min(first + groups_per_task, groups); ++group) {
          if (inner == 1 && gains == nullptr) {
            run_row(group, from, to, lines);
          } else {
            const Index column = group % groups_across * width;
            const Index start = group / groups_across * size_ * inner + column;
            run_columns(reinterpret_cast<const Element*>(from) + start, reinterpret_cast<Element*>(to) + start, inner,
                        std::min(width, inner - column), lines, gains != nullptr ? gains + column * size_ : nullptr);
          }
        }
      }
    });
  }

 private:
  using Fftw = Api<Real>;
  using Element = Complex<Real>;

  struct Destroy {
    void operator()(typename Fftw::Plan* plan) const {
      const std::lock_guard lock(planner_mutex);
      Fftw::kDestroy(plan);
    }
  };

  static Real* reals(std::byte* data) { return reinterpret_cast<Real*>(data); }
  static auto* pairs(std::byte* data) { return reinterpret_cast<typename Fftw::Pair*>(data); }

  void execute(std::byte* from, std::byte* to) const {
    if (kind_ == FftKind::real_to_complex) return Fftw::kRunFromReal(plan_.get(), reals(from), pairs(to));
    if (kind_ == FftKind::complex_to_real) return Fftw::kRunToReal(plan_.get(), pairs(from), reals(to));
    Fftw::kRunComplex(plan_.get(), pairs(from), pairs(to));
  }

  [[nodiscard]] Index row_bytes(FftKind real_on_this_side) const {
    if (kind_ == FftKind::forward || kind_ == FftKind::inverse) return size_ * Index{sizeof(Element)};
    return kind_ == real_on_this_side ? size_ * Index{sizeof(Real)} : (size_ / 2 + 1) * Index{sizeof(Element)};
  }

  /// An aligned row is read where it lies. FFTW is slow at writing to memory that is not in the cache.
  void run_row(Index row, const std::byte* from, std::byte* to, std::byte* lines) const {
    const Index from_bytes = row_bytes(FftKind::real_to_complex);
    const Index to_bytes = row_bytes(FftKind::complex_to_real);
    auto* source = const_cast<std::byte*>(from) + row * from_bytes;
    // Only a transform to real numbers overwrites its input.
    if (kind_ == FftKind::complex_to_real || reinterpret_cast<Index>(source) % kFftwAlignment != 0)
      source = static_cast<std::byte*>(std::memcpy(lines, source, from_bytes));
    execute(source, lines + pitch_);
    std::memcpy(to + row * to_bytes, lines + pitch_, to_bytes);
  }

  /// `lines` has room for 2 * `width` lines. Each is transformed into the buffer of the one before it, which is still
  /// in the cache.
  void run_columns(const Element* from, Element* to, Index stride, Index width, std::byte* lines,
                   const Element* gains) const {
    // Lines that lie a power of two apart would compete for one cache set.
    const Index pitch = (pitch_ + (width >= kSquareSide ? kCacheLine : 0)) / Index{sizeof(Element)};
    auto* const first = reinterpret_cast<Element*>(lines);
    move_columns<true>(from, stride, first + pitch, pitch, width);
    for (Index column = 0; column < width; ++column) {
      Element* const result = first + column * pitch;
      execute(reinterpret_cast<std::byte*>(result + pitch), reinterpret_cast<std::byte*>(result));
      if (gains == nullptr) continue;
      multiply_mirrored(result, gains + column * size_, result + pitch);
      execute(reinterpret_cast<std::byte*>(result + pitch), reinterpret_cast<std::byte*>(result));
    }
    move_columns<false>(first, pitch, to, stride, width);
  }

  /// Bin k goes to -k, so that a second forward transform is the inverse.
  void multiply_mirrored(const Element* bins, const Element* gains, Element* to) const {
    const Index size = size_;
    to[0] = bins[0] * gains[0];
    vectorised([&] {
      for (Index bin = 1; bin < size; ++bin) to[size - bin] = bins[bin] * gains[bin];
    });
  }

  /// Copies the array's columns to the buffer's lines if `kGathers`, and otherwise back.
  template <bool kGathers>
  void move_columns(const Element* from, Index from_pitch, Element* to, Index to_pitch, Index width) const {
    constexpr Index kRowsAhead = 16;
    constexpr Index kElementsPerLine = kCacheLine / sizeof(Element);
    const auto source = [=](Index row, Index column) {
      return from + (kGathers ? row * from_pitch + column : column * from_pitch + row);
    };
    const auto target = [=](Index row, Index column) {
      return to + (kGathers ? column * to_pitch + row : row * to_pitch + column);
    };
    const Index size = size_;
    const Index square_rows = size / kSquareSide * kSquareSide;
    const Index square_columns = width / kSquareSide * kSquareSide;
    vectorised([&] {
      for (Index top = 0; top < square_rows; top += kSquareSide) {
        for (Index row = top + kRowsAhead; row < std::min(top + kRowsAhead + kSquareSide, size); ++row) {
          for (Index column = 0; column < width; column += kElementsPerLine)
            prefetch(kGathers ? source(row, column) : target(row, column));
        }
        for (Index left = 0; left < square_columns; left += kSquareSide)
          transpose_square(source(top, left), from_pitch, target(top, left), to_pitch);
      }
    });
    for (Index row = square_columns == width ? square_rows : 0; row < size; ++row) {
      for (Index column = row < square_rows ? square_columns : 0; column < width; ++column)
        *target(row, column) = *source(row, column);
    }
  }

  FftKind kind_;
  Index size_;
  Index pitch_;
  std::unique_ptr<typename Fftw::Plan, Destroy> plan_;
};

template <class Real>
class AxisByAxisFft final : public Fft {
 public:
  explicit AxisByAxisFft(const FftLayout& layout) {
    const bool forward = layout.kind == FftKind::forward || layout.kind == FftKind::real_to_complex;
    for (std::size_t axis = 0; axis + 1 < layout.sizes.size(); ++axis) {
      axes_.emplace_back(forward ? FftKind::forward : FftKind::inverse, layout.sizes[axis]);
    }
    axes_.emplace_back(layout.kind, layout.sizes.back());
  }

  void run(const FftLayout& layout, const std::byte* from, std::byte* to, std::span<std::byte> work,
           Executor& executor) const override {
    REFOCAL_CHECK(!layout.is_real() || layout.inner == 1);
    const Shape bins = layout.spectrum_sizes();
    const std::size_t last = bins.size() - 1;
    const auto along = [&](std::size_t axis, const std::byte* source, std::byte* target) {
      axes_[axis].run(layout.outer * element_count(bins, 0, axis),
                      element_count(bins, axis + 1, bins.size()) * layout.inner, source, target, work, executor);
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
    axes_[0].run(layout.outer, layout.inner, from, to, work, executor, reinterpret_cast<const Complex<Real>*>(gains));
  }

 private:
  std::vector<AxisFft<Real>> axes_;
};

}  // namespace

std::shared_ptr<const Fft> FftPlans::find(const FftLayout& layout) {
  const FftLayout one{.kind = layout.kind, .precision = layout.precision, .sizes = layout.sizes};
  return recent_.find_or_make(one, [&] {
    return visit_precision(one.precision, [&]<class Real>(Real) -> std::shared_ptr<const Fft> {
      return std::make_shared<AxisByAxisFft<Real>>(one);
    });
  });
}

void transform_now(const FftLayout& layout, const void* from, void* to) {
  const Buffer work = platform::allocate_pages(layout.work_bytes());
  CallingThread thread;
  FftPlans().find(layout)->run(layout, static_cast<const std::byte*>(from), static_cast<std::byte*>(to),
                               {work.data(), static_cast<std::size_t>(work.bytes())}, thread);
}

}  // namespace refocal::cpu
