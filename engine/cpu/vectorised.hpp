#pragma once

namespace refocal::cpu {

#if defined(__x86_64__) && defined(__GNUC__)

template <class Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_with_avx2(const Body& body) {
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

}  // namespace refocal::cpu
