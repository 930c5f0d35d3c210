#pragma once

// Part of line_fft.cpp, which compiles it for one size of vector.

#include <optional>
#include <vector>

#include "engine/backends/cpu/ducc.hpp"
#include "engine/backends/cpu/line_fft.hpp"

namespace refocal::cpu::REFOCAL_FFT_NAMESPACE {

using ducc::Cmplx;

/// Element k is exp(2πik / n), computed from two tables of about √n numbers.
template <class Real>
using Roots = ducc::UnityRoots<Real, Cmplx<Real>>;

constexpr bool is_real(FftKind kind) { return kind == FftKind::real_to_complex || kind == FftKind::complex_to_real; }

/// A real line of an even size is transformed as half as many complex numbers.
constexpr Index complex_size(FftKind kind, Index size) { return is_real(kind) && size % 2 == 0 ? size / 2 : size; }

/// Loads neighbouring samples of one line into the lanes.
template <class Real>
Cmplx<Lanes<Real>> load_samples(const Cmplx<Real>* samples) {
  std::array<Lanes<Real>, 2> parts{};
  split_pairs(&samples->r, parts.data(), kEachLane<Real>);
  return {parts[0], parts[1]};
}

template <class Real>
void store_samples(const Cmplx<Lanes<Real>>& lanes, Cmplx<Real>* samples) {
  const std::array parts{lanes.r, lanes.i};
  join_pairs(parts.data(), &samples->r, kEachLane<Real>);
}

/// ducc0's complex transform of as many lines as a vector has lanes.
template <class Real>
class LaneFft {
 public:
  using Sample = Cmplx<Lanes<Real>>;

  /// The samples are in `data`, and each step may swap that with `spare`. Both have room for one sample more.
  struct Buffers {
    Sample* data;
    Sample* spare;
    Sample* rest;

    void swap() { std::swap(data, spare); }
    [[nodiscard]] Lanes<Real>* vectors() const { return &data->r; }
  };

  explicit LaneFft(Index size) : size_(size), pass_(ducc::detail_fft::cfftpass<Real>::make_pass(size)) {}

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index scratch_bytes() const { return (2 * pitch() + pass_->bufsize()) * sizeof(Sample); }

  [[nodiscard]] Buffers buffers(std::byte* scratch) const {
    auto* const first = reinterpret_cast<Sample*>(scratch);
    return {first, first + pitch(), first + 2 * pitch()};
  }

  /// Buffers that lie a power of two apart would compete for the cache's sets.
  [[nodiscard]] Index pitch() const { return size_ + 9; }

  void transform(Buffers& buffers, bool forward) const {
    if (pass_->exec(typeid(Sample*), buffers.data, buffers.spare, buffers.rest, forward) != buffers.data)
      buffers.swap();
  }

 private:
  Index size_;
  ducc::detail_fft::Tcpass<Real> pass_;
};

/// Converts between the bins X of n real numbers and the transform Z of the same numbers, taken as h = n / 2 pairs:
/// 2 X[k] = (Z[k] + Z*[h - k]) - i exp(-2πik / n) (Z[k] - Z*[h - k]).
template <class Real>
class HalfSpectrum {
 public:
  explicit HalfSpectrum(Index size) : twiddles_(size / 2) {
    const Roots<Real> roots(size);
    for (Index bin = 0; bin < size / 2; ++bin) twiddles_[bin] = roots[bin].conj() * Cmplx<Real>(0, -1);
  }

  template <class T>
  void to_bins(const Cmplx<T>* packed, Cmplx<T>* bins) const {
    bins[0] = {packed[0].r + packed[0].i, T{}};
    bins[twiddles_.size()] = {packed[0].r - packed[0].i, T{}};
    mix<true>(packed, bins);
  }

  template <class T>
  void from_bins(const Cmplx<T>* bins, Cmplx<T>* packed) const {
    const T last = bins[twiddles_.size()].r;
    packed[0] = {bins[0].r + last, bins[0].r - last};
    mix<false>(bins, packed);
  }

 private:
  template <bool kForward, class T, class Twiddle>
  static Cmplx<T> mixed(const Cmplx<T>& bin, const Cmplx<T>& opposite, const Twiddle& twiddle) {
    const Cmplx<T> sum = bin + opposite.conj() + (bin - opposite.conj()).template special_mul<!kForward>(twiddle);
    return sum * Real{kForward ? 0.5 : 1};
  }

  template <bool kForward, class T>
  void mix(const Cmplx<T>* from, Cmplx<T>* to) const {
    const Index half = std::ssize(twiddles_);
    const Cmplx<Real>* const twiddles = twiddles_.data();
    Index bin = 1;
    if constexpr (std::is_same_v<T, Real>) {
      for (constexpr Index kLanes = Lanes<Real>::size(); bin + kLanes <= half; bin += kLanes) {
        auto opposite = load_samples(from + half - bin - (kLanes - 1));
        opposite = {reversed(opposite.r, kEachLane<Real>), reversed(opposite.i, kEachLane<Real>)};
        store_samples(mixed<kForward>(load_samples(from + bin), opposite, load_samples(twiddles + bin)), to + bin);
      }
    }
    for (; bin < half; ++bin) to[bin] = mixed<kForward>(from[bin], from[half - bin], twiddles[bin]);
  }

  std::vector<Cmplx<Real>> twiddles_;
};

/// Completes the bins of a real line of an odd size by their symmetry.
template <class T>
void mirror_bins(Cmplx<T>* bins, Index size) {
  bins[0].i = T{};
  for (Index bin = 1; bin <= size / 2; ++bin) bins[size - bin] = bins[bin].conj();
}

/// Transforms lines that are short enough for a lane of each to stay in the cache.
template <class Real>
class ShortFft final : public LineFft {
 public:
  ShortFft(FftKind kind, Index size) : kind_(kind), size_(size), fft_(complex_size(kind, size)) {
    if (fft_.size() != size) half_.emplace(size);
  }

  [[nodiscard]] Index group_size(Index inner, Index available_bytes) const override {
    const Index spare_bytes = std::min(available_bytes, kMiB) - fft_.scratch_bytes();
    return kLanes * std::clamp<Index>(std::min(inner / kLanes, 1 + spare_bytes / buffer_bytes()), 1, kMaxVectors);
  }

  [[nodiscard]] Index scratch_bytes(Index, Index group_size) const override {
    return fft_.scratch_bytes() + (group_size / kLanes - 1) * buffer_bytes();
  }

  void run(const FftLines& lines, Index first, Index count, std::byte* scratch) const override {
    if (lines.inner > 1) return run_columns(lines, first, count, scratch);
    const Index bin_reals = 2 * (is_real(kind_) ? size_ / 2 + 1 : size_);
    Buffers buffers = fft_.buffers(scratch);
    Group(first, count, 1, kind_ == FftKind::real_to_complex ? size_ : bin_reals)
        .load(reinterpret_cast<const Real*>(lines.from), buffers.vectors());
    if (kind_ == FftKind::real_to_complex) {
      from_real(buffers);
    } else if (kind_ == FftKind::complex_to_real) {
      to_real(buffers);
    } else {
      run_complex(lines, first, count, buffers);
    }
    Group(first, count, 1, kind_ == FftKind::complex_to_real ? size_ : bin_reals)
        .store(buffers.vectors(), reinterpret_cast<Real*>(lines.to));
  }

 private:
  using Group = LaneGroup<Real>;
  using Buffers = typename LaneFft<Real>::Buffers;
  using Sample = typename LaneFft<Real>::Sample;

  static constexpr Index kLanes = Group::kLanes;
  /// Memory is slow in short pieces, so this many vectors of columns are copied together.
  static constexpr Index kMaxVectors = 8 * kCacheLine / sizeof(Sample);
  static constexpr Index kRowsAtOnce = 8;

  [[nodiscard]] Index buffer_bytes() const { return fft_.pitch() * Index{sizeof(Sample)}; }

  void run_columns(const FftLines& lines, Index first, Index count, std::byte* scratch) const {
    const Index vectors = ceil_div(count, kLanes);
    Buffers buffers = fft_.buffers(scratch);
    std::array<Group, kMaxVectors> groups;
    std::array<Sample*, kMaxVectors> data{};
    for (Index at = 0; at < vectors; ++at) {
      groups[at] = Group(first + at * kLanes, std::min(kLanes, count - at * kLanes), lines.inner, 2 * size_);
      data[at] = at == 0 ? buffers.data : reinterpret_cast<Sample*>(scratch + scratch_bytes(lines.inner, at * kLanes));
    }
    for (Index row = 0; row < size_; row += kRowsAtOnce) {
      for (Index at = 0; at < vectors; ++at)
        groups[at].load_columns(reinterpret_cast<const Real*>(lines.from), &data[at]->r, row,
                                std::min(row + kRowsAtOnce, size_));
    }
    for (Index at = 0; at < vectors; ++at) {
      buffers.data = data[at];
      run_complex(lines, first + at * kLanes, std::min(kLanes, count - at * kLanes), buffers);
      data[at] = buffers.data;
    }
    for (Index row = 0; row < size_; row += kRowsAtOnce) {
      for (Index at = 0; at < vectors; ++at)
        groups[at].store_columns(&data[at]->r, reinterpret_cast<Real*>(lines.to), row,
                                 std::min(row + kRowsAtOnce, size_));
    }
  }

  void run_complex(const FftLines& lines, Index first, Index count, Buffers& buffers) const {
    fft_.transform(buffers, kind_ == FftKind::forward);
    if (lines.gains == nullptr) return;
    Group::rows_by_column(first, count, lines.inner, 2 * size_)
        .load(reinterpret_cast<const Real*>(lines.gains), &buffers.spare->r);
    for (Index bin = 0; bin < size_; ++bin) buffers.data[bin] *= buffers.spare[bin];
    fft_.transform(buffers, false);
  }

  void from_real(Buffers& buffers) const {
    if (half_) {
      fft_.transform(buffers, true);
      half_->to_bins(buffers.data, buffers.spare);
      return buffers.swap();
    }
    for (Index sample = 0; sample < size_; ++sample) buffers.spare[sample] = {buffers.vectors()[sample], Lanes<Real>{}};
    buffers.swap();
    fft_.transform(buffers, true);
    buffers.data[0].i = Lanes<Real>{};
  }

  void to_real(Buffers& buffers) const {
    if (half_) {
      half_->from_bins(buffers.data, buffers.spare);
      buffers.swap();
      return fft_.transform(buffers, false);
    }
    mirror_bins(buffers.data, size_);
    fft_.transform(buffers, false);
    for (Index sample = 0; sample < size_; ++sample) buffers.vectors()[sample] = buffers.data[sample].r;
  }

  FftKind kind_;
  Index size_;
  LaneFft<Real> fft_;
  std::optional<HalfSpectrum<Real>> half_;
};

}  // namespace refocal::cpu::REFOCAL_FFT_NAMESPACE
