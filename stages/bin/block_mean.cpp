#include "stages/bin/block_mean.hpp"

#include "engine/graph/graph.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/reduce/sum_and_extremes.hpp"
#include "ops/stateless_step.hpp"
#include "stages/bin/block_mean_kernel.hpp"

namespace refocal {
namespace {

/// Larger blocks are worth sharing between threads, as a reduction does.
constexpr Index kLargestSerialBlock = 256;

class BlockMean final : public StatelessStep {
 public:
  BlockMean(Signature signature, Shape factors) : StatelessStep(std::move(signature)), factors_(std::move(factors)) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    const Index members = element_count(factors_);
    if (members <= kLargestSerialBlock) return 0;
    return ReductionLayout::scratch_bytes<Complex<double>>(element_count(tile) * members);
  }

  /// The mean of a block is the mean of its lines' means.
  std::vector<ArrayId> unfold(Graph& graph, const std::vector<ArrayId>& inputs) const override {
    if (element_count(factors_) <= kLargestSerialBlock) return {};
    ArrayId array = inputs[0];
    for (std::size_t axis = factors_.size(); axis-- > 0;) {
      Shape line(factors_.size(), 1);
      line[axis] = factors_[axis];
      if (line[axis] > 1) array = graph.apply(make_block_mean(graph.arrays[array], line), array);
    }
    return {array};
  }

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    const Shape strides = dense_strides(shape_of(launch.inputs[0].region));
    Shape block_strides(strides.size());
    std::ranges::transform(strides, factors_, block_strides.begin(), std::multiplies{});
    const StridedIndex blocks(shape_of(launch.domain), block_strides);
    const StridedIndex members(factors_, strides);
    visit_working(signature().outputs[0].dtype, [&]<class T>(T) {
      const Grouped<T> from{blocks, members, launch.inputs[0].as<T>()};
      T* const to = launch.outputs[0].as<T>();
      if (members.count() <= kLargestSerialBlock)
        return for_each_row(stream, blocks.rows(), blocks.columns(), BlockMeanKernel<T>{from, to});
      run_reduction(stream, {blocks.count(), members.count(), blocks.column_stride() == 1},
                    SumReduction<T>{from, static_cast<double>(members.count()), to}, launch.scratch);
    });
  }

  Shape factors_;
};

}  // namespace

std::shared_ptr<const Step> make_block_mean(const ArraySpec& input, const Shape& factors) {
  Signature signature = Signature::elementwise("bin", input.shape, input.dtype);
  for (std::size_t axis = 0; axis < factors.size(); ++axis) {
    signature.domain[axis].extent /= factors[axis];
    signature.inputs[0][axis].window = {.taps = factors[axis], .stride = factors[axis]};
  }
  signature.position_free = true;
  signature.work_in_double = static_cast<double>(element_count(factors));
  return std::make_shared<BlockMean>(std::move(signature), factors);
}

}  // namespace refocal
