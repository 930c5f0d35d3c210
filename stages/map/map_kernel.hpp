#pragma once

#include "engine/backends/columns.hpp"
#include "stages/map/map_call.hpp"

namespace refocal::map {

/// The GPU's interpreter, as a row kernel.
template <class Real>
struct MapKernel {
  /// The registers are local memory, and more than 1 KiB a thread would make CUDA reserve more of it.
  static constexpr int kLanes = 32 / sizeof(Real);

  MapCall<Real> call;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    Machine<Real, kLanes> machine;
    for (auto at = columns.begin(); at != columns.end(); at.column += kLanes * at.step) {
      const bool full = at.column + (kLanes - 1) * at.step < columns.end();
      machine.lanes = full ? kLanes : static_cast<int>(ceil_div(columns.end() - at.column, at.step));
      const LanePlaces places{row, at.column, at.step, machine.lanes};
      for (Index i = 0; i < call.instructions; ++i) {
        const Instruction step = call.program[i];
        if (step.reads_operand()) {
          call.load(step, places, {machine.re[step.to], machine.im[step.to]});
        } else {
          machine.execute(step);
        }
      }
      call.store(places, {machine.re[0], machine.im[0]});
    }
    if (machine.not_real > 0) add_atomically(*call.not_real, machine.not_real);
  }
};

}  // namespace refocal::map
