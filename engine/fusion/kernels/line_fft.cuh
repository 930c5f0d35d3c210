#pragma once

// A block transforms a few lines in place in shared memory, with a pass for each radix. The first transform leaves the
// bins in digit-reversed order, and a second one takes them from there through the same passes backwards. The outer
// passes load from the device's memory and store to it, so no samples are ever reordered.

#include "engine/backends/cuda/butterfly.cuh"
#include "engine/core/boundary.hpp"
#include "engine/fusion/kernels/operands.cuh"

namespace refocal::fusion {

/// Sample n of a transform's input is sample n + kOffset of a line of kExtent, or what the boundary puts there.
template <int kExtent, int kOffset, Boundary kBoundary>
struct Padding {
  /// `has` changes only at these places.
  static constexpr int kBegin = -kOffset;
  static constexpr int kEnd = kExtent - kOffset;

  __device__ static bool has(int n) { return kBoundary != Boundary::zero || (n >= kBegin && n < kEnd); }

  __device__ static int position(int n) {
    return kBoundary == Boundary::zero ? n + kOffset : static_cast<int>(fold(n + kOffset, kExtent, kBoundary));
  }
};

/// A row that is read as `Frame`, which is a Padding, says.
template <class T, class Frame>
struct Gathered {
  T* data;

  __device__ T& operator[](int n) const { return data[Frame::position(n)]; }
};

/// The result has kExtent of a transform's kSize bins, from bin kOffset on. They may wrap round.
template <int kSize, int kExtent, int kOffset>
struct Cropping {
  static constexpr int kBegin = kOffset;
  static constexpr int kEnd = (kOffset + kExtent) % kSize;

  __device__ static bool has(int k) { return kExtent == kSize || position(k) < kExtent; }
  __device__ static int position(int k) { return kOffset > 0 && k < kOffset ? k - kOffset + kSize : k - kOffset; }
};

/// The places of one butterfly in a line: `first`, which is below kGap, and then every kGap-th.
template <int kRadix, int kGap, class Frame>
struct Comb {
  static constexpr int kCount = kRadix;

  int first;

  /// For most i this is the same in every thread. It is then a constant, and leaves no branch between the loads.
  [[nodiscard]] __device__ bool has(int i) const {
    const auto may_meet = [i](int edge) { return edge > i * kGap && edge < (i + 1) * kGap; };
    return Frame::has(i * kGap + (may_meet(Frame::kBegin) || may_meet(Frame::kEnd) ? first : 0));
  }

  [[nodiscard]] __device__ int position(int i) const { return Frame::position(first + i * kGap); }
};

/// Returns exp(pi i x) for |x| up to 1/4, by Taylor's series. The library would first reduce the angle.
__device__ __forceinline__ Complex<float> small_rotation(float x) {
  const float s = x * x;
  return {1 + s * (-4.93480220F + s * (4.05871213F + s * (-1.33526277F + s * (0.235330630F - s * 0.0258068914F)))),
          x * (3.14159265F + s * (-5.16771278F + s * (2.55016404F + s * (-0.599264529F + s * 0.0821458866F))))};
}

/// Computes X[k] = sum over n of x[n] root^n exp(-2 pi i n k / kRadix). A power of two is halved again and again, and
/// the powers of the root join its own twiddles. Each butterfly a +- w b is then six fused multiply-adds.
template <int kRadix, class Real>
__device__ __forceinline__ cuda::Butterfly<kRadix, Real> twiddled_dft(cuda::Butterfly<kRadix, Real> samples,
                                                                      Complex<Real> root) {
  if constexpr ((kRadix & (kRadix - 1)) != 0) {
    cuda::twiddle<kRadix>(samples, root);
    return cuda::short_dft<kRadix>(samples);
  } else if constexpr (kRadix == 1) {
    return samples;
  } else {
    constexpr int kHalf = kRadix / 2;
    cuda::Butterfly<kHalf, Real> even{};
    cuda::Butterfly<kHalf, Real> odd{};
#pragma unroll
    for (int n = 0; n < kHalf; ++n) {
      even[n] = samples[2 * n];
      odd[n] = samples[2 * n + 1];
    }
    even = twiddled_dft<kHalf>(even, root * root);
    odd = twiddled_dft<kHalf>(odd, root * root);
    cuda::Butterfly<kRadix, Real> bins{};
#pragma unroll
    for (int k = 0; k < kHalf; ++k) {
      // A quarter turn costs nothing, so only the twiddles before it are products.
      const int quarter = 4 * k < kRadix ? 0 : kRadix / 4;
      const Complex<Real> w = cuda::times_root<kRadix>(cuda::times_root<kRadix>(root, k - quarter), quarter);
      const Complex<Real> a = even[k];
      const Complex<Real> b = odd[k];
      bins[k] = {a.re + w.re * b.re - w.im * b.im, a.im + w.re * b.im + w.im * b.re};
      bins[k + kHalf] = {fma(Real{2}, a.re, -bins[k].re), fma(Real{2}, a.im, -bins[k].im)};
    }
    return bins;
  }
}

/// A block has kLines lines, with kThreads threads each. If they are interleaved, as columns are, neighbouring threads
/// belong to neighbouring lines. All of the block's threads must call a transform.
template <class Real, int kLines, int kThreads, bool kAreInterleaved, int... kRadices>
class LineFft {
 public:
  using Value = Complex<Real>;

  [[nodiscard]] __device__ static int line() {
    return kAreInterleaved || kLines == 1 ? threadIdx.x % kLines : threadIdx.x / kThreads;
  }

  __device__ explicit LineFft(bool has_line)
      : first_task_(!has_line         ? kSize
                    : kAreInterleaved ? threadIdx.x / kLines
                                      : threadIdx.x % kThreads) {
    extern __shared__ __align__(16) unsigned char line_memory[];
    samples_ = reinterpret_cast<Value*>(line_memory) + line() * (kAreInterleaved ? 1 : radix(0) * kPitch);
  }

  /// Transforms once. `before` and `after` take a comb and its values, which the first sets and the second stores.
  template <class Input, class Output, class Before, class After>
  __device__ __forceinline__ void once(const Before& before, const After& after) const {
    begin<Input>(before);
    for_each_task<kLast>([&](int task) {
      auto values = descended<kLast>(task);
      after(CombOf<kLast, Output>{task}, values);
    });
  }

  /// Transforms, lets `between` change the bins, and transforms again.
  template <class Input, class Output, class Before, class Between, class After>
  __device__ __forceinline__ void twice(const Before& before, const Between& between, const After& after) const {
    begin<Input>(before);
    for_each_task<kLast>([&](int task) {
      auto values = descended<kLast>(task);
      between(CombOf<kLast, Cropping<kSize, kSize, 0>>{task}, values);
      write<kLast>(task, cuda::short_dft<radix(kLast)>(values));
    });
    __syncthreads();
    ascend<kLast - 1>();
    for_each_task<0>([&](int task) {
      auto values = ascended<0>(task);
      after(CombOf<0, Output>{task}, values);
    });
  }

 private:
  static constexpr int kSize = (kRadices * ...);
  static constexpr int kLast = sizeof...(kRadices) - 1;

  __device__ static constexpr int radix(int pass) { return std::array<int, kLast + 1>{kRadices...}[pass]; }

  /// How far apart in the line a pass's samples are.
  __device__ static constexpr int gap(int pass) { return pass == kLast ? 1 : radix(pass + 1) * gap(pass + 1); }

  /// The first pass leaves radix(0) shorter transforms, this far apart. In later passes neighbouring threads take
  /// neighbouring ones, so an odd pitch avoids bank conflicts.
  static constexpr int kPitch = gap(0) | 1;
  static constexpr int kStride = kAreInterleaved ? kLines : 1;

  template <int kPass>
  using Values = cuda::Butterfly<radix(kPass), Real>;

  template <int kPass, class Frame>
  using CombOf = Comb<radix(kPass), kSize / radix(kPass), Frame>;

  template <int kPass, class Visit>
  __device__ __forceinline__ void for_each_task(const Visit& visit) const {
    constexpr int kTasks = kSize / radix(kPass);
    if constexpr (kTasks <= kThreads) {
      if (first_task_ < kTasks) visit(first_task_);
    } else {
      // Small butterflies are unrolled until they make as much code as the first pass's.
#pragma unroll(radix(0) / radix(kPass))
      for (int round = 0; round * kThreads < kTasks; ++round) {
        if (const int task = first_task_ + round * kThreads; task < kTasks) visit(task);
      }
    }
  }

  /// Where the first of a task's samples lies. From the fastest, a task's digits are its bin in each earlier pass, and
  /// then its step within the gap.
  template <int kPass, int kEarlier = 0>
  __device__ __forceinline__ static int place(unsigned task) {
    if constexpr (kEarlier == kPass) {
      return kPass == kLast ? 0 : task;
    } else {
      constexpr unsigned kRadix = radix(kEarlier);
      constexpr int kApart = kEarlier == 0 ? kPitch : gap(kEarlier);
      return task % kRadix * kApart + place<kPass, kEarlier + 1>(task / kRadix);
    }
  }

  template <int kPass>
  __device__ __forceinline__ Values<kPass> read(int task) const {
    constexpr int kApart = kStride * (kPass == 0 ? kPitch : gap(kPass));
    const Value* const first = samples_ + kStride * place<kPass>(task);
    Values<kPass> values;
#pragma unroll
    for (int i = 0; i < sizeof values / sizeof(Value); ++i) values[i] = first[i * kApart];
    return values;
  }

  template <int kPass>
  __device__ __forceinline__ void write(int task, const Values<kPass>& values) const {
    constexpr int kApart = kStride * (kPass == 0 ? kPitch : gap(kPass));
    Value* const first = samples_ + kStride * place<kPass>(task);
#pragma unroll
    for (int i = 0; i < sizeof values / sizeof(Value); ++i) first[i * kApart] = values[i];
  }

  /// The DFT of a task's samples, of which number n is first multiplied by exp(-2 pi i n step / kSpan).
  template <int kPass, int kSpan>
  __device__ __forceinline__ Values<kPass> butterfly(int task, unsigned step) const {
    const Real half_turns = static_cast<Real>(step) * (Real{-2} / kSpan);
    Value root;
    if constexpr (sizeof(Real) == sizeof(float) && radix(kPass) >= 8) {
      root = small_rotation(half_turns);
    } else {
      sincospi(half_turns, &root.im, &root.re);
    }
    return twiddled_dft<radix(kPass)>(read<kPass>(task), root);
  }

  /// In the first transform, the twiddles go by the bins of the earlier passes.
  template <int kPass>
  __device__ __forceinline__ Values<kPass> descended(unsigned task) const {
    constexpr unsigned kEarlierBins = kSize / gap(kPass - 1);
    return butterfly<kPass, kSize / gap(kPass)>(task, task % kEarlierBins);
  }

  /// In the second, they go by the step within the gap.
  template <int kPass>
  __device__ __forceinline__ Values<kPass> ascended(unsigned task) const {
    constexpr int kSpan = radix(kPass) * gap(kPass);
    return butterfly<kPass, kSpan>(task, task / (kSize / kSpan));
  }

  /// Runs all passes of the first transform but its last.
  template <class Input, class Before>
  __device__ __forceinline__ void begin(const Before& before) const {
    for_each_task<0>([&](int task) {
      Values<0> values{};
      before(CombOf<0, Input>{task}, values);
      write<0>(task, cuda::short_dft<radix(0)>(values));
    });
    __syncthreads();
    descend<1>();
  }

  template <int kPass>
  __device__ __forceinline__ void descend() const {
    if constexpr (kPass < kLast) {
      for_each_task<kPass>([&](int task) { write<kPass>(task, descended<kPass>(task)); });
      __syncthreads();
      descend<kPass + 1>();
    }
  }

  template <int kPass>
  __device__ __forceinline__ void ascend() const {
    if constexpr (kPass > 0) {
      for_each_task<kPass>([&](int task) { write<kPass>(task, ascended<kPass>(task)); });
      __syncthreads();
      ascend<kPass - 1>();
    }
  }

  int first_task_;
  Value* samples_;
};

/// An inverse transform is a forward one between conjugates.
template <class Real>
__device__ __forceinline__ Complex<Real> conjugate(Complex<Real> value) {
  return {value.re, -value.im};
}

}  // namespace refocal::fusion
