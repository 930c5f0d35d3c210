// The build compiles this file once for each size of vector, in a namespace of its own.
//
// The linker keeps any one copy of an inline function, so those of the standard library and of the engine must not use
// wide vectors. Every such header that the code below needs, ducc0's included, therefore comes before the pragma.

#include "engine/backends/cpu/line_fft.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <tuple>
#include <typeindex>
#include <utility>
#include <vector>

#include "engine/backends/cpu/prefetch.hpp"

#if defined(__clang__) && REFOCAL_VECTOR_BYTES == 64
#pragma clang attribute push(__attribute__((target("avx512f,avx512vl,avx2,fma"))), apply_to = function)
#elif defined(__clang__) && REFOCAL_VECTOR_BYTES == 32
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#elif REFOCAL_VECTOR_BYTES == 64
#pragma GCC push_options
#pragma GCC target("avx512f,avx512vl,avx2,fma")
#elif REFOCAL_VECTOR_BYTES == 32
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif

#include "engine/backends/cpu/long_fft.hpp"

#if defined(__clang__) && REFOCAL_VECTOR_BYTES > 16
#pragma clang attribute pop
#elif REFOCAL_VECTOR_BYTES > 16
#pragma GCC pop_options
#endif

namespace refocal::cpu {

template <>
std::unique_ptr<const LineFft> make_line_fft<REFOCAL_VECTOR_BYTES>(FftKind kind, Scalar precision, Index size) {
  using namespace REFOCAL_FFT_NAMESPACE;
  // Beyond this size the buffers of a short transform are too far out of the cache.
  constexpr Index kMaxShort = 8192;
  return visit_precision(precision, [&]<class Real>(Real) -> std::unique_ptr<const LineFft> {
    if (complex_size(kind, size) <= kMaxShort) return std::make_unique<ShortFft<Real>>(kind, size);
    return std::make_unique<LongFft<Real>>(kind, size);
  });
}

}  // namespace refocal::cpu
