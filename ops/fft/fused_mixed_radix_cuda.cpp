#include <bit>
#include <optional>

#include "ops/fft/fused_mixed_radix.hpp"
#include "ops/shared_launch.hpp"

namespace refocal::cuda {
namespace {

/// Gives a block as many lines, between 2^min_bits and 2^max_bits, as keep it within `points` samples. It returns
/// nothing if the size does not suit.
std::optional<MixedRadixPlan> make_mixed_radix_plan(Index size, Index points, int min_bits, int max_bits) {
  constexpr Index kMaxSize = 16384;
  if (size % kFirstRadix != 0 || size > kMaxSize) return std::nullopt;
  MixedRadixPlan plan{.line_bits = min_bits, .length = static_cast<int>(size / kFirstRadix)};
  while (plan.line_bits < max_bits && size << (plan.line_bits + 1) <= points) ++plan.line_bits;
  int twos = std::countr_zero(static_cast<unsigned>(plan.length));
  int rest = plan.length >> twos;
  for (const int prime : {7, 5, 3}) {
    for (; rest % prime == 0; rest /= prime) plan.radices.at(plan.passes++) = prime;
  }
  for (Index left = ceil_div(twos, 4); left > 0; --left) {
    const auto bits = static_cast<int>(ceil_div(twos, left));
    plan.radices.at(plan.passes++) = 1 << bits;
    twos -= bits;
  }
  return rest == 1 ? std::optional(plan) : std::nullopt;
}

}  // namespace

bool try_mixed_radix(refocal::Stream& stream, const FusedRows& call) {
  std::optional<MixedRadixPlan> plan = make_mixed_radix_plan(call.size, kFirstRadix * kFftThreads, 0, 5);
  if (!plan || call.outputs > 2 * call.size) return false;
  plan->pitch = kFirstRadix * plan->lines() + 1;
  return try_launch(stream, {ceil_div(call.lines, plan->lines()), kFftThreads, plan->shared_bytes()},
                    MixedRadixRows{call, *plan});
}

bool try_mixed_radix(refocal::Stream& stream, const FusedColumns& call) {
  // A block takes at least four columns, which fill one 32-byte sector of the device's memory.
  std::optional<MixedRadixPlan> plan = make_mixed_radix_plan(call.size, 2 * kFirstRadix * kFftThreads, 2, 5);
  if (!plan) return false;
  plan->pitch = (kFirstRadix + 1) * plan->lines();
  const Index across = ceil_div(call.inner, plan->lines());
  return try_launch(stream, {call.outer * across, kFftThreads, plan->shared_bytes()},
                    MixedRadixColumns{call, *plan, static_cast<unsigned>(across)});
}

}  // namespace refocal::cuda
