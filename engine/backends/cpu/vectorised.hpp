#pragma once

#include <type_traits>

namespace refocal::cpu {

#if defined(__x86_64__) && defined(__GNUC__)

template <class Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_with_avx2(const Body& body) {
  body();
}

template <class Body>
[[gnu::target("avx512f,avx512vl,avx2,fma"), gnu::flatten]] void run_with_avx512(const Body& body) {
  body();
}

/// Runs `body`, with all that it calls inlined and compiled for AVX2 if this processor has it.
template <class Body>
void vectorised(const Body& body) {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_with_avx2(body);
  body();
}

#else

template <class Body>
void vectorised(const Body& body) {
  body();
}

#endif

/// Runs a body that declares its own vector types. It is passed their size in bytes as a constant: 64 if it can fill
/// those and the processor has AVX-512, and otherwise 32.
template <class Body>
void with_widest_vectors([[maybe_unused]] bool can_fill_64, const Body& body) {
#if defined(__x86_64__) && defined(__GNUC__)
  if (can_fill_64 && __builtin_cpu_supports("avx512vl"))
    return run_with_avx512([&] { body(std::integral_constant<int, 64>{}); });
#endif
  vectorised([&] { body(std::integral_constant<int, 32>{}); });
}

}  // namespace refocal::cpu
