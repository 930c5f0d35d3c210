#include "engine/core/error.hpp"
#include "ops/fft/fused_power_of_two.hpp"
#include "ops/shared_launch.hpp"

namespace refocal::cuda {
namespace {

/// Calls `visit` with the size's bits as a type, if it is a power of two in that range.
template <int kMinBits, int kMaxBits, class Visit>
bool with_bits(Index size, const Visit& visit) {
  if (size == 1 << kMinBits) return visit(std::integral_constant<int, kMinBits>{});
  if constexpr (kMinBits < kMaxBits) return with_bits<kMinBits + 1, kMaxBits>(size, visit);
  return false;
}

template <class Kernel, class Call>
bool try_columns(refocal::Stream& stream, const Call& call, BlockFftShape fft = Kernel::kShape) {
  const Index across = ceil_div(call.inner, fft.lines());
  return try_launch(stream, {call.outer * across, fft.threads(), fft.shared_bytes()},
                    Kernel{call, static_cast<unsigned>(across)});
}

}  // namespace

bool try_power_of_two(refocal::Stream& stream, const FusedRows& call) {
  const bool halves = call.stays_real && !call.inverse && call.after.sources != nullptr && call.size % 2 == 0;
  // The sizes run from one warp's worth of samples to the largest block's.
  return with_bits<9, BlockFftShape::kMaxBits>(halves ? call.size / 2 : call.size, [&](auto bits) {
    constexpr int kBits = decltype(bits)::value;
    const BlockFftShape fft(kBits, 0);
    const Grid grid{call.lines, fft.threads(), fft.shared_bytes()};
    if (halves) return try_launch(stream, grid, TransformRealRows<kBits>{call});
    if (call.filter != nullptr) return try_launch(stream, grid, TransformRows<kBits, true>{call});
    return try_launch(stream, grid, TransformRows<kBits, false>{call});
  });
}

bool try_power_of_two(refocal::Stream& stream, const FusedColumns& call) {
  return with_bits<8, 12>(call.size, [&](auto bits) {
    constexpr int kBits = decltype(bits)::value;
    // Where each row lies in a page of its own, a block that reads much does better with a whole cache line of each.
    if constexpr (best_line_bits(kBits) == 3) {
      if (call.inputs == call.size && call.inner * Index{sizeof(BlockFftShape::Value)} >= 2 * kMiB &&
          try_columns<TransformColumns<kBits, 4>>(stream, call)) {
        return true;
      }
    }
    return try_columns<TransformColumns<kBits>>(stream, call);
  });
}

void filter(refocal::Stream& stream, const FilteredColumns& call) {
  const bool launched = with_bits<8, 12>(call.size, [&](auto bits) {
    constexpr int kBits = decltype(bits)::value;
    return try_columns<FilterColumns<kBits>>(stream, call) ||
           try_columns<FilterNarrowColumns>(stream, call, {kBits, FilterNarrowColumns::kBlockBits - kBits});
  });
  REFOCAL_CHECK(launched);
}

}  // namespace refocal::cuda
