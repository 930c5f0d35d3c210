#pragma once

// The interpreter's arithmetic. Its registers have many lanes, which share the cost of decoding an instruction.

#include "stages/map/instruction.hpp"

namespace refocal::map {

/// Where a value's lanes lie. Only an operation that has a complex argument reads `im`, and then of both.
template <class Real>
struct Lanes {
  Real* re = nullptr;
  Real* im = nullptr;

  template <class T>
  [[nodiscard]] REFOCAL_HD T at(int lane) const {
    if constexpr (kIsComplex<T>) {
      return {re[lane], im[lane]};
    } else {
      return re[lane];
    }
  }

  template <class T>
  REFOCAL_HD void set(int lane, T value) const {
    if constexpr (kIsComplex<T>) {
      re[lane] = value.re;
      im[lane] = value.im;
    } else {
      re[lane] = value;
    }
  }
};

/// One instruction's work on some lanes. The result may lie just where an argument does.
template <class Real>
struct Execution {
  using Z = Complex<Real>;

  Instruction step;
  int lanes = 0;
  Lanes<const Real> a;
  Lanes<const Real> b;
  const Real* condition = nullptr;
  Lanes<Real> result;

  /// Executes any instruction but `load` and `index`. Returns how many results a real register could not hold.
  [[nodiscard]] REFOCAL_HD unsigned run() const {
    if (step.op == Op::constant) {
      fill();
    } else if (step.op == Op::where) {
      step.a.complex || step.b.complex ? choose_lanes<Z>() : choose_lanes<Real>();
    } else if (const unsigned not_real = dispatch<Op::negate>(); !step.is_guarded) {
      return not_real;
    }
    return 0;
  }

 private:
  REFOCAL_HD void fill() const {
    const Z value{static_cast<Real>(step.constant.re), static_cast<Real>(step.constant.im)};
    for (int lane = 0; lane < lanes; ++lane) result.re[lane] = value.re;
    for (int lane = 0; step.a.complex && lane < lanes; ++lane) result.im[lane] = value.im;
  }

  template <class T>
  REFOCAL_HD void choose_lanes() const {
    for (int lane = 0; lane < lanes; ++lane)
      result.set(lane, choose(condition[lane], a.template at<T>(lane), b.template at<T>(lane)));
  }

  /// Finds the instruction's operation, which is kOp or a later one.
  template <Op kOp>
  [[nodiscard]] REFOCAL_HD unsigned dispatch() const {
    if constexpr (kOp != Op::logical_or) {
      if (step.op != kOp) return dispatch<static_cast<Op>(static_cast<int>(kOp) + 1)>();
    }
    if (!step.a.complex && !step.b.complex) return each_lane<kOp, Real, Real>();
    if constexpr (kOp == Op::multiply) {
      if (!step.a.complex) return each_lane<kOp, Real, Z>();
      if (!step.b.complex) return each_lane<kOp, Z, Real>();
    }
    return each_lane<kOp, Z, Z>();
  }

  template <Op kOp, class A, class B>
  [[nodiscard]] REFOCAL_HD unsigned each_lane() const {
    unsigned not_real = 0;
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC ivdep
#endif
    for (int lane = 0; lane < lanes; ++lane)
      result.set(lane, evaluate<kOp>(a.template at<A>(lane), b.template at<B>(lane), not_real));
    return not_real;
  }
};

/// Registers that hold their own values, as a GPU's thread has them. They also fold constants.
template <class Real, int kLanes>
struct Machine {  // NOLINT(cppcoreguidelines-pro-type-member-init): a register is written before it is read.
  Real re[kRegisters][kLanes];
  Real im[kRegisters][kLanes];
  /// The lanes in use.
  int lanes = kLanes;
  unsigned not_real = 0;

  REFOCAL_HD void execute(const Instruction& step) {
    if (step.op != Op::constant && step.a.complex != step.b.complex) {
      for (int lane = 0; lane < lanes; ++lane) im[step.a.complex ? step.b.slot : step.a.slot][lane] = 0;
    }
    const int a = step.op == Op::constant ? step.to : step.a.slot;
    const int b = step.op == Op::constant ? step.to : step.b.slot;
    const Real* const condition = re[step.condition.slot];
    not_real +=
        Execution<Real>{step, lanes, {re[a], im[a]}, {re[b], im[b]}, condition, {re[step.to], im[step.to]}}.run();
  }
};

}  // namespace refocal::map
