#include "stages/focus/backproject/sum/sum_plan.hpp"

#include "stages/focus/backproject/sum/five_taps.hpp"

namespace refocal::backproject {
namespace {

/// A block has enough tables that reading and writing the image again for each one costs little.
constexpr Index kLinearBlockBytes = 128 * kMiB;
constexpr Index kStackBlockBytes = 384 * kMiB;
/// A chunk asks for no more frames than make this much input and output.
constexpr Index kMaxWorthwhileBytes = 512 * kMiB;
/// Up to this radius in wavelengths, single precision finds paths within a tile to about a milliradian.
constexpr double kWidestSingleTile = 1000;
/// With fewer frames, most of a stack is wasted.
constexpr Index kMinTensorFrames = 6;
constexpr Index kMinGatherFrames = 10;
constexpr Index kMaxStackedSamples = Index{1} << 20;
/// Gathering is faster than tensor cores once those need more products than this for each trace.
constexpr double kMaxProducts = 8;

}  // namespace

SumPlan::SumPlan(SumSpec spec, const Image& image) : spec_(std::move(spec)), image_(image.shape), spread_(image) {
  const auto& [shape, dtype] = spec_.traces;
  const std::size_t summed = spec_.kept_axes + spec_.batch_axes();
  const Index frame_bytes =
      element_count(shape, summed, shape.size()) * dtype.bytes() + image.count() * dtype.as_complex().bytes();
  worthwhile_frames_ = std::min(
      {element_count(shape, spec_.kept_axes, summed), kMaxWorthwhileBytes / frame_bytes, Index{2 * kStackFrames}});
  if (!stack_method(true)) worthwhile_frames_ = std::min<Index>(worthwhile_frames_, kFramesAtOnce);
}

std::optional<StackMethod> SumPlan::stack_method(bool has_tensor_cores) const {
  const Upsampling& tables = spec_.five_taps;
  if (spec_.traces.dtype.scalar != Scalar::float32 || tables.map.outputs() > kMaxStackedSamples ||
      (spec_.tables.empty() && needs_double(tiling(image_, StackMethod::gather))))
    return std::nullopt;
  // A warp's windows cover its echoes' spread and the taps. Nothing bounds that where the user's times meet a table
  // that repeats.
  constexpr int kWarpBits = 5;
  const Place warp = Tiling(spread_.box_of(image_), kWarpBits, spread_.path_steps()).tile();
  double samples = kTaps;
  for (std::size_t side = 0; side < warp.size(); ++side)
    samples +=
        static_cast<double>(warp.at(side) - 1) * spread_.path_steps().at(side) * std::abs(tables.rate) / spec_.speed;
  const double products = (samples + 1) / kWindowSamples * (spec_.allows_half ? 1 : 2);
  if (has_tensor_cores && products <= kMaxProducts && (tables.record || spec_.tables.empty()) &&
      worthwhile_frames_ >= kMinTensorFrames)
    return spec_.allows_half ? StackMethod::half : StackMethod::two_halves;
  return worthwhile_frames_ >= kMinGatherFrames ? std::optional(StackMethod::gather) : std::nullopt;
}

const Upsampling& SumPlan::upsampling(std::optional<StackMethod> method) const {
  return method ? spec_.five_taps : spec_.linear;
}

Tiling SumPlan::tiling(const Shape& part, std::optional<StackMethod> method) const {
  const Place box = spread_.box_of(part);
  return method ? Tiling(box, kStackTileBits, spread_.path_steps()) : Tiling(box, kLinearTileBits);
}

bool SumPlan::needs_double(const Tiling& tiling) const {
  if (!spec_.tables.empty()) return spec_.tables.front().dtype.scalar == Scalar::float64;
  return spread_.tile_radius(tiling) > kWidestSingleTile * spec_.speed / spec_.linear.fastest;
}

Index SumPlan::table_bytes(std::optional<StackMethod> method) const {
  return upsampling(method).map.outputs() * spec_.traces.dtype.as_complex().bytes();
}

Index SumPlan::max_tables(std::optional<StackMethod> method) const {
  return method ? std::max<Index>(kStackBlockBytes / table_bytes(method), 2 * kStackFrames)
                : std::max<Index>(kLinearBlockBytes / table_bytes(method), 1);
}

Counts SumPlan::block_of(Counts chunk, std::optional<StackMethod> method) const {
  const Index most = max_tables(method);
  const Index sharing = std::min<Index>({chunk.frames, most, method ? 2 * kStackFrames : kFramesAtOnce});
  // A stack takes all its room even if it has fewer frames.
  const Index room = method ? round_up(sharing, kStackFrames) : sharing;
  if (room * chunk.traces > most) return {sharing, most / room};
  return {std::min(chunk.frames, most / chunk.traces / room * room), chunk.traces};
}

Index SumPlan::constant_bytes() const {
  return std::max(spec_.linear.map.constant_bytes(), stack_method(true) ? spec_.five_taps.map.constant_bytes() : 0);
}

Index SumPlan::scratch_bytes(Counts chunk) const {
  const auto bytes_for = [&](std::optional<StackMethod> method) {
    const Index tables = std::min(chunk.frames * chunk.traces, max_tables(method));
    return carved_bytes(tables * table_bytes(method)) + upsampling(method).map.scratch_bytes(tables);
  };
  const std::optional<StackMethod> method = stack_method(true);
  if (!method) return bytes_for(method);
  // No block's stacks take more room than one stack of as many tables, in the wider form.
  const Index tables = std::min(ceil_div(chunk.frames, kStackFrames) * chunk.traces, max_tables(method) / kStackFrames);
  const Stacks stacks = Stacks::of(StackMethod::gather, kStackFrames * tables, 1, spec_.five_taps.map.outputs());
  return std::max(bytes_for(std::nullopt), bytes_for(method) + stacks.bytes());
}

}  // namespace refocal::backproject
