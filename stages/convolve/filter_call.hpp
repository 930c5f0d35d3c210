#pragma once

#include <cstddef>

#include "engine/core/dtype.hpp"
#include "ops/layout/windowed_layout.hpp"

namespace refocal {

class Executor;
class Stream;

/// The rounding error of longer direct sums may pass the tolerance in single precision.
inline constexpr Index kMaxTapsInSingle = Index{1} << 16;

/// One chunk of a sliding sum, as kernels take it. Taps are dense in (z, y, x).
template <class In, class Tap>
struct FilterChunk {
  using Out = Product<In, Tap>;

  WindowedLayout layout;
  const In* input;
  const Tap* taps;
  Out* output;
};

/// A FilterChunk whose types are known only at run time.
struct FilterCall {
  WindowedLayout layout;
  DType input_type;
  bool complex_taps = false;
  const std::byte* input = nullptr;
  const std::byte* taps = nullptr;
  std::byte* output = nullptr;

  [[nodiscard]] Index taps_per_output() const { return layout.z.taps * layout.y.taps * layout.x.taps; }

  /// The multiply-adds of real numbers that one output takes.
  [[nodiscard]] Index multiply_adds() const {
    return taps_per_output() * (input_type.complex ? 2 : 1) * (complex_taps ? 2 : 1);
  }

  /// Calls `visitor` with the FilterChunk.
  template <class Visitor>
  void visit(const Visitor& visitor) const {
    visit_precision(input_type.scalar, [&](auto real) {
      visit_complexity<decltype(real)>(input_type.complex, [&](auto sample) {
        visit_complexity<RealOf<decltype(sample)>>(complex_taps, [&](auto tap) { visitor(typed(sample, tap)); });
      });
    });
  }

 private:
  template <class In, class Tap>
  [[nodiscard]] FilterChunk<In, Tap> typed(In /*sample*/, Tap /*tap*/) const {
    return {layout, reinterpret_cast<const In*>(input), reinterpret_cast<const Tap*>(taps),
            reinterpret_cast<Product<In, Tap>*>(output)};
  }
};

namespace cpu {
void filter_directly(refocal::Stream& stream, const FilterCall& call);
void filter_directly_now(Executor& executor, const FilterCall& call);
}  // namespace cpu

namespace cuda {
void filter_directly(refocal::Stream& stream, const FilterCall& call);
}

}  // namespace refocal
