// A register here only points to its lanes, so an operand of the working type is read where it lies, and the last
// operation writes the result's own memory. A few rows take the same columns in turn, so that what they have in common,
// such as a function of a flat field, is computed once.

#include "stages/map/map_cpu.hpp"

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "ops/for_each_row.hpp"

namespace refocal::map {
namespace {

constexpr Index kRowsTogether = 8;
constexpr int kMaxKept = 8;

/// What an instruction is to the rows that run together.
struct Role {
  /// Whether its result is the same in all of them, so that only the first computes it.
  bool is_common = false;
  /// The number of the buffer in which the first row leaves such a result. Only one that the other rows use has any.
  std::optional<int> kept_in;
};

/// If more than kMaxKept results would have to be kept, every row computes everything.
template <class Real>
std::vector<Role> assign_roles(const MapCall<Real>& call) {
  std::vector<Role> roles(call.instructions);
  std::array<Role*, kRegisters> makers{};
  int kept = 0;
  for (Role* role = roles.data(); const Instruction& step : std::span(call.program, call.instructions)) {
    if (step.reads_operand()) {
      role->is_common = call.operands[step.a.slot].strides[1] == 0;
    } else if (step.op == Op::constant) {
      role->is_common = true;
    } else {
      const std::array arguments{makers.at(step.a.slot), makers.at(step.b.slot), makers.at(step.condition.slot)};
      role->is_common = std::ranges::all_of(arguments, &Role::is_common);
      for (Role* const argument : arguments) {
        if (argument->is_common && !role->is_common && !argument->kept_in) argument->kept_in = kept++;
      }
    }
    makers.at(step.to) = role++;
  }
  return kept > kMaxKept || roles.back().is_common ? std::vector<Role>(roles.size()) : roles;
}

template <class Real>
class Interpreter {
 public:
  static constexpr int kLanes = 4 * kKiB / sizeof(Real);

  /// Takes the columns from `first` to `end` of each row.
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): a buffer is written before it is read.
  Interpreter(const MapCall<Real>& call, std::span<const Role> roles, Index first, Index end)
      : call_(call),
        roles_(roles),
        first_(first),
        end_(end),
        kept_count_(std::ranges::count_if(roles, [](const Role& role) { return role.kept_in.has_value(); })),
        kept_(std::make_unique_for_overwrite<Kept[]>(kept_count_ * ceil_div(end - first, kLanes))) {}

  /// `is_first` says that no row before this one has left what they have in common. Returns how many results a real
  /// register could not hold.
  Count run(Index row, bool is_first) {
    if (is_first) common_not_real_ = 0;
    Count not_real = 0;
    Kept* kept = kept_.get();
    for (Index column = first_; column < end_; column += kLanes, kept += kept_count_)
      not_real += run({row, column, 1, static_cast<int>(std::min<Index>(kLanes, end_ - column))}, is_first, kept);
    return not_real + common_not_real_;
  }

 private:
  struct alignas(kCacheLine) Buffer {
    std::array<Real, kLanes> re;
    std::array<Real, kLanes> im;
  };

  struct Kept {
    Buffer buffer;
    /// An operand that is read where it lies leaves the buffer unused.
    const Real* re;
  };

  Count run(const LanePlaces& places, bool is_first, Kept* kept) {
    Real* const results = call_.results + places.row * call_.extents[0] + places.column;
    Count not_real = 0;
    for (std::size_t i = 0; i < roles_.size(); ++i) {
      const Instruction& step = call_.program[i];
      const auto& [is_common, kept_in] = roles_[i];
      if (is_first || !is_common) {
        Buffer& own = kept_in ? kept[*kept_in].buffer : buffers_[step.to];
        const bool is_result = i + 1 == roles_.size() && !call_.complex;
        (is_common ? common_not_real_ : not_real) +=
            execute(step, places, {is_result ? results : own.re.data(), own.im.data()});
        if (kept_in) kept[*kept_in].re = registers_[step.to].re;
      } else if (kept_in) {
        registers_[step.to] = {kept[*kept_in].re, kept[*kept_in].buffer.im.data()};
      }
    }
    if (call_.complex || registers_[0].re != results) call_.store(places, registers_[0]);
    return not_real;
  }

  Count execute(const Instruction& step, const LanePlaces& places, Lanes<Real> own) {
    static constexpr std::array<Real, kLanes> kZeros{};
    const auto argument = [&](Argument which) {
      if (step.op == Op::constant) return Lanes<const Real>{};
      return Lanes<const Real>{registers_[which.slot].re, which.complex ? registers_[which.slot].im : kZeros.data()};
    };
    Count not_real = 0;
    Lanes<const Real> value{own.re, own.im};
    if (!step.reads_operand()) {
      const Real* const condition = argument(step.condition).re;
      not_real = Execution<Real>{step, places.lanes, argument(step.a), argument(step.b), condition, own}.run();
    } else if (const Operand& operand = call_.operands[step.a.slot];
               step.op == Op::load && operand.dtype == dtype_of<Real>() && operand.strides[0] == 1) {
      value.re = reinterpret_cast<const Real*>(operand.data) + call_.offset(operand, places);
    } else {
      call_.load(step, places, own);
    }
    registers_[step.to] = value;
    return not_real;
  }

  const MapCall<Real>& call_;
  std::span<const Role> roles_;
  Index first_;
  Index end_;
  Index kept_count_;
  /// Each block of lanes has `kept_count_` of these.
  std::unique_ptr<Kept[]> kept_;
  std::array<Lanes<const Real>, kRegisters> registers_{};
  Count common_not_real_ = 0;
  std::array<Buffer, kRegisters> buffers_;
};

}  // namespace

template <class Real>
void interpret_on_cpu(Executor& executor, const MapCall<Real>& call, Index rows) {
  const std::vector<Role> roles = assign_roles(call);
  // Rows run together only along loop 1.
  const Index run = std::max<Index>(call.extents[1], 1);
  const Index together = std::ranges::any_of(roles, &Role::is_common) ? kRowsTogether : 1;
  const Index groups = ceil_div(run, together);
  // Memory streams best in long stretches, but each thread should get a few tasks.
  const Index share = rows * call.extents[0] / (4 * together * executor.threads());
  const Index columns_per_task = std::clamp(round_up(share, 2 * kKiB), 2 * kKiB, 32 * kKiB);
  cpu::for_each_segment(executor, rows / run * groups, call.extents[0], columns_per_task,
                        [&](Index group, Index first, Index end) {
                          Interpreter<Real> interpreter(call, roles, first, end);
                          const Index top = group % groups * together;
                          Count not_real = 0;
                          for (Index row = top; row < std::min(top + together, run); ++row)
                            not_real += interpreter.run(group / groups * run + row, row == top);
                          if (not_real > 0) add_atomically(*call.not_real, not_real);
                        });
}

template void interpret_on_cpu(Executor&, const MapCall<float>&, Index);
template void interpret_on_cpu(Executor&, const MapCall<double>&, Index);

}  // namespace refocal::map
