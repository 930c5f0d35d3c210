#include "stages/median/generator.hpp"

#include <bit>

#include "engine/core/text.hpp"

namespace refocal::median {
namespace {

constexpr const char* kTileSource =
#include "median_tile.inc"
    ;

/// The least power of two that holds an extent, up to `limit`.
Index side_for(Index extent, Index limit) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(std::min(extent, limit))));
}

/// The body of a function that gives the network's medians, from a function that gives its samples.
std::string statements_of(const Network& network) {
  const auto name = [&](int value) { return value < network.samples ? text("sample({})", value) : text("v{}", value); };
  std::string body;
  for (int value = network.samples; const auto& [is_max, first, second] : network.operations)
    body += text("    const Key v{} = {}({}, {});\n", value++, is_max ? "max" : "min", name(first), name(second));
  std::vector<std::string> medians;
  std::ranges::transform(network.medians, std::back_inserter(medians), name);
  return body + text("    return std::array<Key, kStrip>{{{}}};\n", join(medians));
}

}  // namespace

TileKernel generate_tile_kernel(const WindowedLayout& whole, const Network& network, Scalar precision) {
  constexpr Index kThreads = 256;
  constexpr Index kTileOutputs = 4096;
  // Every GPU has this much shared memory for a block, and most have it for several at once.
  constexpr Index kSharedBytes = 40 * kKiB;
  const Index strip = std::ssize(network.medians);
  Index width = side_for(whole.x.outputs, whole.y.outputs == 1 ? kThreads : kThreads / 2);
  Index height = std::max(side_for(whole.y.outputs, kTileOutputs / width), strip);
  const auto shared_bytes = [&] {
    const Index line_bytes = (width + whole.x.taps - 1) * DType{precision}.bytes() + Index{sizeof(Index)};
    return (height + whole.y.taps - 1) * whole.z.taps * line_bytes;
  };
  while (shared_bytes() > kSharedBytes) (height > strip && 4 * height >= width ? height : width) /= 2;
  const Index thread_rows = std::min(kThreads / width, height / strip);
  const std::string source = text(
      R"({}
namespace refocal::fusion {{
using Real = {};
using Key = OrderKey<Real>;
struct Tile {{
  static constexpr int kTapsZ = {}, kTapsY = {}, kTapsX = {};
  static constexpr int kWidth = {}, kHeight = {}, kThreadRows = {}, kStrip = {};
  template <class Sample>
  static auto network(const Sample& sample) {{
{}  }}
}};
extern "C" __global__ void __launch_bounds__(Tile::kWidth * Tile::kThreadRows)
fused(REFOCAL_IN_PLACE const median::SmallCall<Real> call) {{
  median::filter_tile<Tile>(call);
}}
}}
)",
      kTileSource, precision == Scalar::float64 ? "double" : "float", whole.z.taps, whole.y.taps, whole.x.taps, width,
      height, thread_rows, strip, statements_of(network));
  return {source, width, height, width * thread_rows};
}

}  // namespace refocal::median
