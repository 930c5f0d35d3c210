#include "ops/axis_lists.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/layout/strided_copy.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/scratch.hpp"
#include "stages/reduce/group_step.hpp"
#include "stages/reduce/quickselect.hpp"
#include "stages/reduce/radix_select_kernels.hpp"
#include "stages/reduce/statistics.hpp"

namespace refocal::statistics {
namespace {

using DigitCounts = DigitReduction<double>::Total;

/// The array whose medians are wanted.
struct Groups {
  ArraySpec input;
  /// Both lists of axes are in ascending order.
  std::vector<std::size_t> kept;
  std::vector<std::size_t> joined;

  [[nodiscard]] Shape shape() const { return extents_of(input.shape, kept); }
  [[nodiscard]] Index members() const { return element_count(extents_of(input.shape, joined)); }
  [[nodiscard]] int first_shift() const { return 8 * static_cast<int>(input.dtype.bytes()) - kDigitBits; }

  /// A digit whose prefixes, unless it is the first, are the launch's second input.
  [[nodiscard]] Digit digit(int shift, const Launch& launch) const {
    return {shift, members() / 2, shift == first_shift() ? nullptr : launch.inputs[1].as<std::uint64_t>()};
  }
};

std::shared_ptr<const Step> make_digit_count(const Groups& groups, int shift) {
  Signature signature =
      reduction_signature("count for a median's digit", groups.input, groups.joined, Accumulation::sum);
  if (shift != groups.first_shift()) signature.inputs.push_back(following(groups.kept));
  // The planner keeps the last axis of a domain long, so the input's last axis must ask for that itself.
  signature.domain.back().worthwhile = 64;
  signature.outputs[0].dtype = {Scalar::float64};
  signature.outputs[0].axes.push_back(signature.domain.size());
  signature.domain.push_back({.extent = kTrials, .divisible = false});
  const auto enqueue = [groups, shift](Stream& stream, const Launch& launch) {
    const Grouping grouping(shape_of(launch.inputs[0].region), groups.kept);
    visit_precision(groups.input.dtype.scalar, [&]<class Real>(Real) {
      const DigitReduction<Real> reduction{grouping.of<Real>(launch.inputs[0]), groups.digit(shift, launch),
                                           launch.outputs[0].as<double>(), nullptr};
      run_reduction(stream, grouping.layout(), reduction, launch.scratch);
    });
  };
  return std::make_shared<GroupStep>(std::move(signature), enqueue, [](Index elements) {
    return ReductionLayout::scratch_bytes<DigitCounts>(elements / kTrials);
  });
}

std::shared_ptr<const Step> make_digit_choice(const Groups& groups, int shift) {
  Signature signature = Signature::elementwise("choose the digit", groups.shape(), {Scalar::uint64});
  if (shift != groups.first_shift()) signature.inputs.push_back(signature.inputs[0]);
  signature.inputs[0].emplace_back();
  return std::make_shared<GroupStep>(std::move(signature), [groups, shift](Stream& stream, const Launch& launch) {
    const AppendDigitKernel kernel{groups.digit(shift, launch), launch.inputs[0].as<double>(),
                                   launch.outputs[0].as<std::uint64_t>()};
    for_each_row(stream, 1, element_count(shape_of(launch.domain)), kernel);
  });
}

std::shared_ptr<const Step> make_below_middle(const Groups& groups) {
  Signature signature = reduction_signature("look below the middle", groups.input, groups.joined, Accumulation::max);
  signature.inputs.push_back(following(groups.kept));
  signature.outputs.push_back({{Scalar::float64}, groups.kept, Accumulation::sum});
  const auto enqueue = [groups](Stream& stream, const Launch& launch) {
    const Grouping grouping(shape_of(launch.domain), groups.kept);
    visit_precision(groups.input.dtype.scalar, [&]<class Real>(Real) {
      const BelowMiddleReduction<Real> reduction{grouping.of<Real>(launch.inputs[0]),
                                                 launch.inputs[1].as<std::uint64_t>(), launch.outputs[1].as<double>(),
                                                 launch.outputs[0].as<Real>()};
      run_reduction(stream, grouping.layout(), reduction, launch.scratch);
    });
  };
  return std::make_shared<GroupStep>(std::move(signature), enqueue,
                                     ReductionLayout::scratch_bytes<BelowMiddleReduction<double>::Total>);
}

std::shared_ptr<const Step> make_middle_mean(const Groups& groups) {
  Signature signature = Signature::elementwise("median", groups.shape(), groups.input.dtype);
  signature.inputs.resize(3, signature.inputs[0]);
  return std::make_shared<GroupStep>(std::move(signature), [groups](Stream& stream, const Launch& launch) {
    visit_precision(groups.input.dtype.scalar, [&]<class Real>(Real) {
      const MedianKernel<Real> kernel{launch.inputs[0].as<std::uint64_t>(), launch.inputs[1].as<double>(),
                                      launch.inputs[2].as<Real>(), groups.members(), launch.outputs[0].as<Real>()};
      for_each_row(stream, 1, element_count(shape_of(launch.domain)), kernel);
    });
  });
}

/// Its chunks hold whole groups. Larger groups unfold into a pass for each digit.
class MedianOfGroups final : public StatelessStep {
 public:
  MedianOfGroups(Signature signature, Groups groups)
      : StatelessStep(std::move(signature)), groups_(std::move(groups)) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    const Index elements = element_count(tile);
    const Index for_gpu = 3 * carved_bytes(elements / groups_.members() * Index{sizeof(double)}) +
                          ReductionLayout::scratch_bytes<DigitCounts>(elements);
    return std::max(for_gpu, carved_bytes(elements * groups_.input.dtype.bytes()));
  }

  std::vector<ArrayId> unfold(Graph& graph, const std::vector<ArrayId>& inputs) const override {
    constexpr Index kMembersThatAlwaysFit = 1024;
    if (groups_.members() <= kMembersThatAlwaysFit) return {};
    std::optional<ArrayId> prefixes;
    const auto add = [&](std::shared_ptr<const Step> step, ArrayId array) {
      graph.suggest_pass_boundary();
      return graph.add(std::move(step), prefixes ? std::vector{array, *prefixes} : std::vector{array});
    };
    for (int shift = groups_.first_shift(); shift >= 0; shift -= kDigitBits) {
      const ArrayId counts = add(make_digit_count(groups_, shift), inputs[0]).front();
      prefixes = add(make_digit_choice(groups_, shift), counts).front();
    }
    const std::vector<ArrayId> below = add(make_below_middle(groups_), inputs[0]);
    return graph.add(make_middle_mean(groups_), {prefixes.value_or(0), below[1], below[0]});
  }

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    visit_precision(groups_.input.dtype.scalar, [&]<class Real>(Real) {
      stream.backend() == Backend::cuda ? select_by_digits<Real>(stream, launch) : select_in_copy<Real>(stream, launch);
    });
  }

  template <class Real>
  void select_by_digits(Stream& stream, const Launch& launch) const {
    const Grouping grouping(shape_of(launch.domain), groups_.kept);
    const ReductionLayout layout = grouping.layout();
    const Grouped<Real> samples = grouping.of<Real>(launch.inputs[0]);
    std::span<std::byte> scratch = launch.scratch;
    auto* const keys = carve<std::uint64_t>(scratch, layout.groups);
    auto* const counts = carve<double>(scratch, layout.groups);
    auto* const largest = carve<Real>(scratch, layout.groups);
    for (Digit digit{groups_.first_shift(), layout.members / 2}; digit.shift >= 0; digit.shift -= kDigitBits) {
      run_reduction(stream, layout, DigitReduction<Real>{samples, digit, nullptr, keys}, scratch);
      digit.prefixes = keys;
    }
    run_reduction(stream, layout, BelowMiddleReduction<Real>{samples, keys, counts, largest}, scratch);
    for_each_row(stream, 1, layout.groups,
                 MedianKernel<Real>{keys, counts, largest, layout.members, launch.outputs[0].as<Real>()});
  }

  /// Copies each group into a row of its own, which one thread may then reorder.
  template <class Real>
  void select_in_copy(Stream& stream, const Launch& launch) const {
    const Shape tile = shape_of(launch.domain);
    std::vector<std::size_t> order = groups_.kept;
    order.insert(order.end(), groups_.joined.begin(), groups_.joined.end());
    copy_strided(stream, extents_of(tile, order), extents_of(dense_strides(tile), order), sizeof(Real),
                 launch.inputs[0].data, launch.scratch.data());
    auto* const rows = reinterpret_cast<Real*>(launch.scratch.data());
    Real* const to = launch.outputs[0].as<Real>();
    const Index members = groups_.members();
    const Index count = element_count(tile) / members;
    dynamic_cast<cpu::Stream&>(stream).post([=](Executor& executor) {
      cpu::for_each_segment(
          executor, 1, count, ceil_div(16 * kKiB, members), [=](Index /*row*/, Index first, Index end) {
            for (Index group = first; group < end; ++group)
              to[group] = median_in_place<Real>({rows + group * members, rows + (group + 1) * members});
          });
    });
  }

  Groups groups_;
};

}  // namespace

ArrayId add_median(Graph& graph, ArrayId array, const std::vector<std::size_t>& axes) {
  const ArraySpec input = graph.arrays[array];
  const std::vector<std::size_t> kept = other_axes(axes, input.rank());
  Signature signature = reduction_signature("median", input, axes, Accumulation::none);
  for (const std::size_t axis : axes) signature.domain[axis].divisible = false;
  signature.work = kTrials * 8.0 * static_cast<double>(input.dtype.bytes()) / kDigitBits;
  graph.suggest_pass_boundary();
  return graph.apply(
      std::make_shared<MedianOfGroups>(std::move(signature), Groups{input, kept, other_axes(kept, input.rank())}),
      array);
}

}  // namespace refocal::statistics
