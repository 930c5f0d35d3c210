#pragma once

#include <optional>
#include <vector>

#include "engine/fusion/fft_shape.hpp"

namespace refocal {

/// How one kernel computes a term. It has no transform, or one, or two along the same axis of which the second takes
/// what the first gave. Padding may come just before the first, and cropping just after the last.
/// Such a kernel can also gather: it reads the rows of a stored array mirrored or wrapped.
struct KernelLayout {
  /// These point into the term, and are in the order in which they run.
  std::vector<const Term*> transforms;
  std::optional<Term::Reframing> padding;
  std::optional<Term::Reframing> cropping;
  /// These point to reframings in the term.
  std::vector<const Term*> gathers;
  LineOrder line_order = LineOrder::contiguous;
  std::optional<FftShape> fft;

  /// Returns nothing if no kernel can compute the term on this GPU, or if one would take too long to compile. `shape`
  /// is the result's.
  static std::optional<KernelLayout> of(const Term& term, const Shape& shape, const GpuTraits& gpu);
};

}  // namespace refocal
