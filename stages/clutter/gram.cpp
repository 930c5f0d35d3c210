#include "stages/clutter/gram.hpp"

#include "ops/axis_lists.hpp"
#include "ops/for_each_row.hpp"
#include "ops/reduce/reduce_step.hpp"
#include "ops/scratch.hpp"
#include "ops/stateless_step.hpp"
#include "stages/clutter/chunk_pixels.hpp"
#include "stages/clutter/gram_cuda.hpp"
#include "stages/clutter/gram_kernels.hpp"

namespace refocal::clutter {
namespace {

/// This many tasks fill any GPU.
constexpr Index kEnoughTasks = 2048;
/// A slice's sums are stored and read again, which should be little beside its samples.
constexpr Index kShortestSlice = 512;

template <class T>
void sum_slices(Stream& stream, const GramSlices<T>& gram) {
  if constexpr (kBuiltWithCuda) {
    if (stream.backend() == Backend::cuda) return sum_slices_on_gpu(stream, gram);
  }
  sum_slices_on_cpu(stream, gram);
}

/// Its domain is the input's axes with the ensemble's twice. It takes the samples, and their means over the ensemble.
class Gram final : public StatelessStep {
 public:
  Gram(const ArraySpec& input, std::size_t axis) : StatelessStep(sign(input, axis)), dtype_(input.dtype), axis_(axis) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    const Ensembles shape = ensembles_in(tile);
    const Index matrices = std::min(shape.batch * ceil_div(shape.pixels, kShortestSlice),
                                    std::max(shape.batch, kEnoughTasks / gram_tiles(shape.frames)));
    return carved_bytes(matrices * shape.frames * shape.frames * signature().outputs[0].dtype.bytes());
  }

 private:
  static Signature sign(const ArraySpec& input, std::size_t axis) {
    const Index frames = input.shape[axis];
    Shape domain = input.shape;
    domain.insert(domain.begin() + static_cast<Index>(axis), frames);
    Signature signature = Signature::elementwise("Gram matrix", domain, {Scalar::float64, input.dtype.complex});
    signature.domain[axis].divisible = signature.domain[axis + 1].divisible = false;
    std::vector<AxisUse> pixels = signature.inputs[0];
    pixels.erase(pixels.begin() + static_cast<Index>(axis), pixels.begin() + static_cast<Index>(axis) + 2);
    signature.inputs = {pixels, pixels};
    signature.inputs[0].emplace(signature.inputs[0].begin() + static_cast<Index>(axis));
    signature.outputs[0].axes = axis_run(0, axis + 2);
    signature.outputs[0].accumulation = Accumulation::sum;
    // Each chunk's matrix is copied and joined on the host, which should be little beside the chunk itself. But a long
    // ensemble must not ask for more products than a slow GPU does in a moment.
    constexpr Index kMaxProducts = Index{1} << 30;
    ask_for_pixels(signature, axis + 2, std::min(16 * frames, kMaxProducts / (frames * frames)));
    signature.position_free = true;
    signature.work = input.dtype.complex ? 2 : 0.5;
    return signature;
  }

  [[nodiscard]] Ensembles ensembles_in(Shape tile) const {
    tile.erase(tile.begin() + static_cast<Index>(axis_));
    return ensembles_of(tile, axis_);
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Ensembles shape = ensembles_in(shape_of(launch.domain));
    const Index slices = std::clamp<Index>(kEnoughTasks / gram_tiles(shape.frames) / shape.batch, 1,
                                           ceil_div(shape.pixels, kShortestSlice));
    visit_working(dtype_, [&]<class T>(T) {
      using Sum = InDouble<T>;
      std::span<std::byte> scratch = launch.scratch;
      Sum* const partials = carve<Sum>(scratch, shape.batch * slices * shape.frames * shape.frames);
      sum_slices(stream, GramSlices<T>{shape, slices, launch.inputs[0].as<T>(), launch.inputs[1].as<T>(), partials});
      for_each_row(stream, shape.batch * shape.frames, shape.frames,
                   JoinSlicesKernel<Sum>{shape.frames, slices, partials, launch.outputs[0].as<Sum>()});
    });
  }

  DType dtype_;
  std::size_t axis_;
};

}  // namespace

ArrayId add_gram_matrices(ArrayId samples, std::size_t axis, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(samples);
  const ArrayId means = builder.apply(make_reduction("find pixels with NaN", ReduceOp::mean, spec, {axis}), {samples});
  return builder.apply(std::make_shared<Gram>(spec, axis), {samples, means});
}

}  // namespace refocal::clutter
