#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "engine/backends/columns.hpp"
#include "engine/backends/cpu/prefetch.hpp"
#include "engine/core/dtype.hpp"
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

/// Runs the program on each element. Loop 0 is over the columns, and the others make up the rows.
template <class Real>
struct MapKernel {
#ifdef __CUDA_ARCH__
  /// The registers are local memory, and more than 1 KiB a thread would make CUDA reserve more of it.
  static constexpr int kLanes = 32 / sizeof(Real);
#else
  static constexpr int kLanes = 1024 / sizeof(Real);
#endif

  const Instruction* program = nullptr;
  Index instructions = 0;
  std::array<Operand, kMaxOperands> operands;
  std::array<Index, kMaxLoops> extents{};
  Real* results = nullptr;
  bool complex = false;
  Count* not_real = nullptr;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    Machine<Real, kLanes> machine;
    for (auto at = columns.begin(); at != columns.end(); at.column += kLanes * at.step) {
      const bool full = at.column + (kLanes - 1) * at.step < columns.end();
      machine.lanes = full ? kLanes : static_cast<int>(ceil_div(columns.end() - at.column, at.step));
      for (Index i = 0; i < instructions; ++i) {
        const Instruction step = program[i];
        if (step.op == Op::load || step.op == Op::index) {
          load(machine, step, row, at);
        } else {
          machine.execute(step);
        }
      }
      store(machine, row * extents[0] + at.column, at.step);
    }
    if (machine.not_real > 0) add_atomically(*not_real, machine.not_real);
  }

 private:
  /// A CPU takes memory in bursts between long stretches of arithmetic, which its own prefetcher does not follow. So
  /// with each block of lanes it asks for the next but one.
  REFOCAL_HD static void fetch_ahead([[maybe_unused]] const void* block, [[maybe_unused]] Index element_bytes) {
#ifndef __CUDA_ARCH__
    const Index bytes = kLanes * element_bytes;
    for (Index offset = 2 * bytes; offset < 3 * bytes; offset += kCacheLine)
      cpu::prefetch(static_cast<const std::byte*>(block) + offset);
#endif
  }

  REFOCAL_HD void load(Machine<Real, kLanes>& machine, const Instruction& step, Index row, Columns::Iterator at) const {
    const Operand& operand = operands[step.a.slot];
    Index first = operand.first + at.column * operand.strides[0];
    for (std::size_t loop = 1; row > 0; row /= extents[loop++]) first += row % extents[loop] * operand.strides[loop];
    const Index stride = at.step * operand.strides[0];
    const int lanes = machine.lanes;
    Real* const re = machine.re[step.to];
    if (step.op == Op::index) {
      for (int lane = 0; lane < lanes; ++lane) re[lane] = static_cast<Real>(first + lane * stride);
      return;
    }
    visit_scalar(operand.dtype.scalar, [&](auto sample) {
      const auto* const values = reinterpret_cast<const decltype(sample)*>(operand.data);
      const Index parts = operand.dtype.complex ? 2 : 1;
      if (stride == 1 && lanes == kLanes) fetch_ahead(values + parts * first, parts * Index{sizeof sample});
      const auto gather = [&](Real* into, Index from, Index apart) {
        for (int lane = 0; lane < lanes; ++lane) into[lane] = static_cast<Real>(values[from + lane * apart]);
      };
      if (!operand.dtype.complex) return gather(re, first, stride);
      gather(re, 2 * first, 2 * stride);
      gather(machine.im[step.to], 2 * first + 1, 2 * stride);
    });
  }

  /// The result is in register 0.
  REFOCAL_HD void store(const Machine<Real, kLanes>& machine, Index first, Index stride) const {
    const int lanes = machine.lanes;
    const Index parts = complex ? 2 : 1;
    if (lanes == kLanes) fetch_ahead(results + parts * first, parts * Index{sizeof(Real)});
    if (complex) {
      auto* const pairs = reinterpret_cast<Complex<Real>*>(results);
      for (int lane = 0; lane < lanes; ++lane)
        pairs[first + lane * stride] = {machine.re[0][lane], machine.im[0][lane]};
    } else {
      for (int lane = 0; lane < lanes; ++lane) results[first + lane * stride] = machine.re[0][lane];
    }
  }
};

}  // namespace refocal::map
