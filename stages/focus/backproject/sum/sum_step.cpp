#include "stages/focus/backproject/sum/sum_step.hpp"

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "ops/elementwise/combine.hpp"
#include "stages/focus/backproject/sum/sum_operation.hpp"

namespace refocal::backproject {
namespace {

/// Adding a trace to a pixel takes as long as this many multiply-adds.
constexpr double kWorkPerPoint = 50;

/// Asks that chunks have about `count` elements of these axes, and at least `side` along each.
void ask_for(Index count, Index side, std::span<DomainAxis> axes,
             Index DomainAxis::* length = &DomainAxis::worthwhile) {
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    axes[axis].*length = std::min(axes[axis].extent, std::max(count, side));
    count = ceil_div(count, std::max<Index>(axes[axis].extent, 1));
  }
}

std::vector<AxisUse> following_all(std::initializer_list<SumAxes::Run> runs) {
  std::vector<AxisUse> uses;
  for (const auto [first, count] : runs) std::ranges::copy(following(axis_run(first, count)), std::back_inserter(uses));
  return uses;
}

Signature signature_for(const SumPlan& plan, const Image& image) {
  const SumSpec& spec = plan.spec();
  const SumAxes axes(spec, image.shape.size());
  const Shape& input = spec.traces.shape;
  const std::size_t first_summed = spec.kept_axes + spec.batch_axes();
  const Index table_size = spec.linear.map.outputs();
  Signature signature{.name = text("upsample to {} and sum {}", table_size,
                                   counted(element_count(input, first_summed, input.size() - 1), "trace")),
                      .outputs = {{spec.traces.dtype.as_complex(), axis_run(0, axes.summed.first), Accumulation::sum}}};
  (plan.needs_double(plan.tiling(image.shape, std::nullopt)) ? signature.work_in_double : signature.work) =
      kWorkPerPoint;
  for (const Shape& shape :
       {extents_of(input, axis_run(spec.kept_axes, spec.batch_axes())), extents_of(input, axis_run(0, spec.kept_axes)),
        image.shape, extents_of(input, axis_run(first_summed, spec.summed_axes))}) {
    for (const Index extent : shape) signature.domain.push_back({extent});
  }
  signature.inputs = {following_all({axes.kept, axes.batch, axes.summed}), following_all({axes.kept, axes.summed})};
  if (spec.tables.empty() && !image.points.empty()) signature.inputs.push_back(following_all({axes.image}));
  for (std::vector<AxisUse>& uses : signature.inputs) uses.emplace_back();
  for (const ArraySpec& table : spec.tables) {
    std::vector<AxisUse>& uses = signature.inputs.emplace_back(following_all({axes.image}));
    uses.insert(uses.begin(), table.rank() - uses.size(), AxisUse{});
  }

  // Frames share their delays, each part of an image upsamples all traces anew, and each part of the traces makes a
  // whole image that the host must add up.
  const auto of = [&](SumAxes::Run run) { return std::span(signature.domain).subspan(run.first, run.count); };
  ask_for(plan.worthwhile_frames(), 1, of(axes.batch), &DomainAxis::preferred);
  ask_for(std::min<Index>(plan.worthwhile_frames(), 2 * kFramesAtOnce), 1, of(axes.batch));
  ask_for(std::max(256 * table_size, kMiB), 32, of(axes.image));
  ask_for(kGiB / (input.back() * spec.traces.dtype.bytes()), 1, of(axes.summed));
  return signature;
}

class SumStep final : public Step {
 public:
  SumStep(SumPlan plan, const Image& image)
      : Step(signature_for(plan, image)), plan_(std::move(plan)), axes_(plan_.spec(), image.shape.size()) {
    for (std::size_t side = 0; plan_.spec().tables.empty() && image.points.empty() && side < grid_.size(); ++side)
      grid_.at(side) = image.coordinates(side);
  }

  [[nodiscard]] Index constant_bytes() const override {
    Index bytes = plan_.constant_bytes() + kBufferAlignment;
    for (const std::vector<double>& side : grid_) bytes += carved_bytes(std::ssize(side) * Index{sizeof(double)});
    return bytes;
  }

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return plan_.scratch_bytes(axes_.counts_of(tile));
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return make_sum_operation(plan_, axes_, grid_, device);
  }

 private:
  SumPlan plan_;
  SumAxes axes_;
  GridCoordinates grid_;
};

}  // namespace

std::shared_ptr<const Step> make_sum(SumSpec spec, const Image& image) {
  return std::make_shared<SumStep>(SumPlan(std::move(spec), image), image);
}

}  // namespace refocal::backproject
