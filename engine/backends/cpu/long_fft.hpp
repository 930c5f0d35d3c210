#pragma once

// Part of line_fft.cpp, which compiles it for one size of vector.

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "engine/backends/cpu/short_fft.hpp"

namespace refocal::cpu::REFOCAL_FFT_NAMESPACE {

template <class Real>
Index line_bytes(Index size) {
  return round_up(size * Index{sizeof(Cmplx<Real>)}, kCacheLine);
}

/// Multiplies by the factors, or by their conjugates.
template <class Real>
void multiply(const Cmplx<Real>* from, const Cmplx<Real>* factors, bool conjugate, Index size, Cmplx<Real>* to) {
  const Real sign = conjugate ? -1 : 1;
  Index at = 0;
  for (constexpr Index kLanes = Lanes<Real>::size(); at + kLanes <= size; at += kLanes) {
    auto factor = load_samples(factors + at);
    factor.i = factor.i * sign;
    store_samples(load_samples(from + at) * factor, to + at);
  }
  for (; at < size; ++at) to[at] = from[at] * Cmplx<Real>(factors[at].r, sign * factors[at].i);
}

/// The complex transform of one dense line, in place or not.
template <class Real>
class DenseFft : public Interface {
 public:
  [[nodiscard]] virtual Index scratch_bytes() const = 0;
  virtual void transform(const Cmplx<Real>* from, Cmplx<Real>* to, bool forward, std::byte* scratch) const = 0;
};

/// The number of rows in the squarest matrix of this many samples, with whole vectors both ways if it can have them.
template <class Real>
Index four_step_rows(Index size) {
  constexpr Index kLanes = Lanes<Real>::size();
  const Index step = size % (kLanes * kLanes) == 0 ? kLanes : 1;
  Index best = step;
  for (Index rows = step; rows * rows <= size; rows += step) {
    if (size % (rows * step) == 0) best = rows;
  }
  return best;
}

/// The four-step algorithm takes a line as a matrix, whose columns fill the lanes. It transforms them, multiplies by
/// twiddle factors, transposes, and transforms the columns again.
template <class Real>
class FourStepFft final : public DenseFft<Real> {
 public:
  explicit FourStepFft(Index size)
      : first_(four_step_rows<Real>(size)), second_(size / first_.size()), lane_twiddles_(first_.size()) {
    const Roots<Real> roots(size);
    for (Index bin = 0; bin < first_.size(); ++bin) {
      for (Index lane = 0; lane < kLanes; ++lane)
        roots[bin * lane % size].Split(lane_twiddles_[bin].r[lane], lane_twiddles_[bin].i[lane]);
    }
    for (Index column = 0; column < second_.size(); column += kLanes) {
      for (Index bin = 0; bin < first_.size(); ++bin) group_twiddles_.push_back(roots[bin * column]);
    }
  }

  [[nodiscard]] Index scratch_bytes() const override {
    return matrix_bytes() + std::max(first_.scratch_bytes(), second_.scratch_bytes());
  }

  void transform(const Cmplx<Real>* from, Cmplx<Real>* to, bool forward, std::byte* scratch) const override {
    const Index rows = first_.size();
    const Index columns = second_.size();
    Real* const transposed = from == to ? reinterpret_cast<Real*>(scratch) : &to->r;
    for (Index column = 0; column < columns; column += kLanes) {
      const Index count = std::min(kLanes, columns - column);
      auto buffers = first_.buffers(scratch + matrix_bytes());
      Group(column, count, columns, 2 * rows).load(&from->r, buffers.vectors());
      first_.transform(buffers, forward);
      const Cmplx<Real>* const twiddles = &group_twiddles_[column / kLanes * rows];
      for (Index bin = 0; bin < rows; ++bin) {
        const auto twiddle = lane_twiddles_[bin] * twiddles[bin];
        buffers.data[bin] *= forward ? twiddle.conj() : twiddle;
      }
      Group(column, count, 1, 2 * rows).store(buffers.vectors(), transposed);
    }
    for (Index row = 0; row < rows; row += kLanes) {
      const Group group(row, std::min(kLanes, rows - row), rows, 2 * columns);
      auto buffers = second_.buffers(scratch + matrix_bytes());
      group.load(transposed, buffers.vectors());
      second_.transform(buffers, forward);
      group.store(buffers.vectors(), &to->r);
    }
  }

 private:
  using Group = LaneGroup<Real>;
  static constexpr Index kLanes = Group::kLanes;

  [[nodiscard]] Index matrix_bytes() const { return line_bytes<Real>(first_.size() * second_.size()); }

  LaneFft<Real> first_;
  LaneFft<Real> second_;
  /// A twiddle factor is the product of one for the lane and one for the group, so no table is as large as the line.
  ducc::aligned_array<Cmplx<Lanes<Real>>> lane_twiddles_;
  std::vector<Cmplx<Real>> group_twiddles_;
};

/// Bluestein's algorithm, for a size that makes no matrix. With c[k] = exp(-πik² / n), the transform of x is
/// c · (c x convolved with c*), and the convolution may have any size from 2n - 1.
template <class Real>
class BluesteinFft final : public DenseFft<Real> {
 public:
  explicit BluesteinFft(Index size)
      : size_(size),
        padded_(kSquare * smooth_size(ceil_div(2 * size - 1, kSquare))),
        fft_(padded_),
        chirp_(size),
        gains_(padded_, Cmplx<Real>(0)) {
    const Roots<Real> roots(2 * size);
    for (Index at = 0, square = 0; at < size; square = (square + 2 * at++ + 1) % (2 * size)) {
      chirp_[at] = roots[square].conj();
      gains_[at] = gains_[(padded_ - at) % padded_] = roots[square] * static_cast<Real>(1.0 / padded_);
    }
    ducc::aligned_array<std::byte> scratch(fft_.scratch_bytes());
    fft_.transform(gains_.data(), gains_.data(), true, scratch.data());
  }

  [[nodiscard]] Index scratch_bytes() const override { return line_bytes<Real>(padded_) + fft_.scratch_bytes(); }

  void transform(const Cmplx<Real>* from, Cmplx<Real>* to, bool forward, std::byte* scratch) const override {
    auto* const line = reinterpret_cast<Cmplx<Real>*>(scratch);
    scratch += line_bytes<Real>(padded_);
    multiply(from, chirp_.data(), !forward, size_, line);
    std::fill(line + size_, line + padded_, Cmplx<Real>(0));
    fft_.transform(line, line, true, scratch);
    multiply(line, gains_.data(), !forward, padded_, line);
    fft_.transform(line, line, false, scratch);
    multiply(line, chirp_.data(), !forward, size_, to);
  }

 private:
  static constexpr Index kSquare = Lanes<Real>::size() * Lanes<Real>::size();

  Index size_;
  Index padded_;
  FourStepFft<Real> fft_;
  std::vector<Cmplx<Real>> chirp_;
  std::vector<Cmplx<Real>> gains_;
};

/// Transforms long lines one at a time. Neighbouring columns are copied together, so that a cache line is fetched once.
template <class Real>
class LongFft final : public LineFft {
 public:
  LongFft(FftKind kind, Index size) : kind_(kind), size_(size) {
    const Index samples = complex_size(kind, size);
    if (samples != size) half_.emplace(size);
    if (four_step_rows<Real>(samples) >= Group::kLanes) {
      fft_ = std::make_unique<FourStepFft<Real>>(samples);
    } else {
      fft_ = std::make_unique<BluesteinFft<Real>>(samples);
    }
  }

  [[nodiscard]] Index group_size(Index inner, Index available_bytes) const override {
    return std::clamp<Index>((available_bytes - fft_->scratch_bytes()) / pitch(), 1, std::min(inner, Group::kLanes));
  }

  [[nodiscard]] Index scratch_bytes(Index inner, Index group_size) const override {
    return fft_->scratch_bytes() + (inner > 1 || is_real(kind_) ? group_size * pitch() : 0);
  }

  void run(const FftLines& lines, Index first, Index count, std::byte* scratch) const override {
    const auto* const from = reinterpret_cast<const Real*>(lines.from);
    auto* const to = reinterpret_cast<Real*>(lines.to);
    const Index bin_reals = 2 * (size_ / 2 + 1);
    if (kind_ == FftKind::real_to_complex)
      return from_real(from + first * size_, pairs(to + first * bin_reals), scratch);
    if (kind_ == FftKind::complex_to_real) return to_real(pairs(from + first * bin_reals), to + first * size_, scratch);
    if (lines.inner == 1)
      return run_line(lines, first, pairs(from) + first * size_, pairs(to) + first * size_, scratch);

    const Group group(first, count, lines.inner, 2 * size_);
    Sample* const copies = copies_in(scratch);
    const Index step = pitch() / sizeof(Sample);
    for (Index sample = 0; sample < size_; ++sample) {
      group.prefetch_ahead(from, sample);
      for (Index line = 0; line < count; ++line)
        copies[line * step + sample] = *pairs(from + group.offset(line, sample));
    }
    for (Index line = 0; line < count; ++line)
      run_line(lines, first + line, copies + line * step, copies + line * step, scratch);
    for (Index sample = 0; sample < size_; ++sample) {
      group.prefetch_ahead(to, sample);
      for (Index line = 0; line < count; ++line) *pairs(to + group.offset(line, sample)) = copies[line * step + sample];
    }
  }

 private:
  using Group = LaneGroup<Real>;
  using Sample = Cmplx<Real>;

  static Sample* pairs(Real* reals) { return reinterpret_cast<Sample*>(reals); }
  static const Sample* pairs(const Real* reals) { return reinterpret_cast<const Sample*>(reals); }

  /// Lines that lie a power of two apart would compete for the cache's sets.
  [[nodiscard]] Index pitch() const { return line_bytes<Real>(complex_size(kind_, size_)) + kCacheLine; }
  [[nodiscard]] Sample* copies_in(std::byte* scratch) const {
    return reinterpret_cast<Sample*>(scratch + fft_->scratch_bytes());
  }

  void run_line(const FftLines& lines, Index line, const Sample* from, Sample* to, std::byte* scratch) const {
    fft_->transform(from, to, kind_ == FftKind::forward, scratch);
    if (lines.gains == nullptr) return;
    multiply(to, reinterpret_cast<const Sample*>(lines.gains) + line % lines.inner * size_, false, size_, to);
    fft_->transform(to, to, false, scratch);
  }

  void from_real(const Real* from, Sample* bins, std::byte* scratch) const {
    Sample* const line = copies_in(scratch);
    if (half_) {
      fft_->transform(pairs(from), line, true, scratch);
      return half_->to_bins(line, bins);
    }
    std::copy_n(from, size_, line);
    fft_->transform(line, line, true, scratch);
    line[0].i = 0;
    std::copy_n(line, size_ / 2 + 1, bins);
  }

  void to_real(const Sample* bins, Real* to, std::byte* scratch) const {
    Sample* const line = copies_in(scratch);
    if (half_) {
      half_->from_bins(bins, line);
      return fft_->transform(line, pairs(to), false, scratch);
    }
    std::copy_n(bins, size_ / 2 + 1, line);
    mirror_bins(line, size_);
    fft_->transform(line, line, false, scratch);
    for (Index sample = 0; sample < size_; ++sample) to[sample] = line[sample].r;
  }

  FftKind kind_;
  Index size_;
  std::unique_ptr<const DenseFft<Real>> fft_;
  std::optional<HalfSpectrum<Real>> half_;
};

}  // namespace refocal::cpu::REFOCAL_FFT_NAMESPACE
