#pragma once

#include <array>
#include <cstddef>

#include "engine/core/dtype.hpp"
#include "ops/count.hpp"
#include "stages/map/machine.hpp"

namespace refocal::map {

/// These bound the kernel's arguments, of which CUDA takes 4 KiB.
inline constexpr std::size_t kMaxOperands = 16;
inline constexpr std::size_t kMaxLoops = 12;

/// An input's part of a chunk, or the index along an axis, which is its own offset.
struct Operand {
  const std::byte* data = nullptr;
  DType dtype;
  Index first = 0;
  /// The stride in each loop, which is 0 where the operand is broadcast.
  std::array<Index, kMaxLoops> strides{};
};

/// Some columns of a row, one for each lane.
struct LanePlaces {
  Index row = 0;
  Index column = 0;
  Index step = 1;
  int lanes = 0;
};

/// A program and its chunk, as both interpreters take them. Loop 0 is over the columns, and the others make up the
/// rows.
template <class Real>
struct MapCall {
  const Instruction* program = nullptr;
  Index instructions = 0;
  std::array<Operand, kMaxOperands> operands;
  std::array<Index, kMaxLoops> extents{};
  Real* results = nullptr;
  bool complex = false;
  Count* not_real = nullptr;

  /// Where the first of these places lies in an operand.
  [[nodiscard]] REFOCAL_HD Index offset(const Operand& operand, const LanePlaces& places) const {
    Index first = operand.first + places.column * operand.strides[0];
    Index row = places.row;
    for (std::size_t loop = 1; row > 0; ++loop) first += take_digit(row, extents[loop]) * operand.strides[loop];
    return first;
  }

  /// Executes a `load` or an `index`.
  REFOCAL_HD void load(const Instruction& step, const LanePlaces& places, Lanes<Real> into) const {
    const Operand& operand = operands[step.a.slot];
    const Index first = offset(operand, places);
    const Index stride = places.step * operand.strides[0];
    const int lanes = places.lanes;
    if (step.op == Op::index) {
      for (int lane = 0; lane < lanes; ++lane) into.re[lane] = static_cast<Real>(first + lane * stride);
      return;
    }
    visit_scalar(operand.dtype.scalar, [&](auto sample) {
      const auto* const values = reinterpret_cast<const decltype(sample)*>(operand.data);
      const auto gather = [&](Real* part, Index from, Index apart) {
        for (int lane = 0; lane < lanes; ++lane) part[lane] = static_cast<Real>(values[from + lane * apart]);
      };
      if (!operand.dtype.complex) return gather(into.re, first, stride);
      gather(into.re, 2 * first, 2 * stride);
      gather(into.im, 2 * first + 1, 2 * stride);
    });
  }

  REFOCAL_HD void store(const LanePlaces& places, Lanes<const Real> from) const {
    const Index first = places.row * extents[0] + places.column;
    const int lanes = places.lanes;
    if (complex) {
      auto* const pairs = reinterpret_cast<Complex<Real>*>(results);
      for (int lane = 0; lane < lanes; ++lane) pairs[first + lane * places.step] = {from.re[lane], from.im[lane]};
    } else {
      for (int lane = 0; lane < lanes; ++lane) results[first + lane * places.step] = from.re[lane];
    }
  }
};

}  // namespace refocal::map
