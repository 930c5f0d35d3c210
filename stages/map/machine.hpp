#pragma once

#include "ops/count.hpp"
#include "stages/map/instruction.hpp"

namespace refocal::map {

/// The interpreter. Its registers have many lanes, which share the cost of decoding an instruction. It also folds
/// constants.
template <class Real, int Lanes>
struct Machine {  // NOLINT(cppcoreguidelines-pro-type-member-init): a register is written before it is read.
  using Z = Complex<Real>;

  Real re[kRegisters][Lanes];
  Real im[kRegisters][Lanes];
  /// The lanes in use.
  int lanes = Lanes;
  /// Counts the results that a real register could not hold.
  Count not_real = 0;

  /// Executes any instruction but `load` and `index`.
  REFOCAL_HD void execute(const Instruction& step) {
    if (step.op == Op::constant) {
      const Z value{static_cast<Real>(step.constant.re), static_cast<Real>(step.constant.im)};
      for (int lane = 0; lane < lanes; ++lane) store(step.to, lane, value);
    } else {
      dispatch<Op::negate>(step);
    }
  }

  REFOCAL_HD void store(int to, int lane, Real value) { re[to][lane] = value; }

  REFOCAL_HD void store(int to, int lane, Z value) {
    re[to][lane] = value.re;
    im[to][lane] = value.im;
  }

 private:
  /// Finds the instruction's operation, which is kOp or a later one.
  template <Op kOp>
  REFOCAL_HD void dispatch(const Instruction step) {
    if (step.op == kOp) return execute<kOp>(step);
    if constexpr (kOp != Op::logical_or) dispatch<static_cast<Op>(static_cast<int>(kOp) + 1)>(step);
  }

  template <Op kOp>
  REFOCAL_HD void execute(const Instruction step) {
    if (!step.a.complex && !step.b.complex) return each_lane<kOp, Real, Real>(step);
    if constexpr (kOp == Op::multiply) {
      if (!step.a.complex) return each_lane<kOp, Real, Z>(step);
      if (!step.b.complex) return each_lane<kOp, Z, Real>(step);
    }
    for (const Argument argument : {step.a, step.b}) {
      for (int lane = 0; !argument.complex && lane < lanes; ++lane) im[argument.slot][lane] = 0;
    }
    each_lane<kOp, Z, Z>(step);
  }

  template <Op kOp, class A, class B>
  REFOCAL_HD void each_lane(const Instruction step) {
    unsigned count = 0;
    for (int lane = 0, end = lanes; lane < end; ++lane)
      store(step.to, lane, evaluate<kOp>(value<A>(step.a.slot, lane), value<B>(step.b.slot, lane), count));
    not_real += count;
  }

  template <class T>
  [[nodiscard]] REFOCAL_HD T value(int slot, int lane) const {
    if constexpr (kIsComplex<T>) {
      return {re[slot][lane], im[slot][lane]};
    } else {
      return re[slot][lane];
    }
  }
};

}  // namespace refocal::map
