#pragma once

// Part of line_fft.cpp. It gives ducc0's one-dimensional passes our vectors, and no threads.
//
// ducc0's own vectors follow the compiler's flags, which must suit every processor, and it compiles each pass for every
// narrower vector too. So this stands in for its simd.h.

#include "engine/backends/cpu/lanes.hpp"

#define DUCC0_SIMD_H
#define DUCC0_NO_LOWLEVEL_THREADING
#define DUCC0_NAMESPACE refocal::cpu::REFOCAL_FFT_NAMESPACE::ducc

namespace DUCC0_NAMESPACE {

template <class Real>
using native_simd = Lanes<Real>;

template <class Real, int kLanes>
struct simd_select {
  using type = Lanes<Real>;
};

template <class Real, int kLanes>
inline constexpr bool simd_exists = kLanes == Lanes<Real>::size();

}  // namespace DUCC0_NAMESPACE

#include <ducc0/fft/fft1d_impl.h>

namespace DUCC0_NAMESPACE::detail_threading {

/// The only function of threading.cc that the passes call.
// NOLINTNEXTLINE(performance-unnecessary-value-param): ducc0 declares it so.
inline void execStatic(size_t nwork, size_t, size_t, std::function<void(Scheduler&)> func) {
  struct OneRange final : Scheduler {
    Range rest;
    [[nodiscard]] size_t num_threads() const override { return 1; }
    [[nodiscard]] size_t thread_num() const override { return 0; }
    Range getNext() override { return std::exchange(rest, {}); }
  } scheduler;
  scheduler.rest = {0, nwork};
  func(scheduler);
}

}  // namespace DUCC0_NAMESPACE::detail_threading
