#include "stages/clutter/projection.hpp"

#include "engine/core/text.hpp"
#include "ops/for_each_row.hpp"
#include "ops/scratch.hpp"
#include "ops/stateless_step.hpp"
#include "stages/clutter/chunk_pixels.hpp"
#include "stages/clutter/projection_cuda.hpp"
#include "stages/clutter/projection_kernel.hpp"

namespace refocal::clutter {
namespace {

/// Does both phases for a few pixels, whose frames stay in the cache between them.
template <int kPixels, class T>
void project_pixels(const Projection<T>& projection, Index ensemble, Index left) {
  constexpr int kRows = 2;
  for (Index top = 0; top < projection.vectors; top += kRows)
    projection.template compute<Phase::analysis, kRows, kPixels>(ensemble, top, left);
  for (Index top = 0; top < projection.shape.frames; top += kRows)
    projection.template compute<Phase::synthesis, kRows, kPixels>(ensemble, top, left);
}

template <class T>
void enqueue_projection(Stream& stream, const Projection<T>& projection) {
  if constexpr (kBuiltWithCuda) {
    if (stream.backend() == Backend::cuda) return project_on_gpu(stream, projection);
  }
  dynamic_cast<cpu::Stream&>(stream).post([projection](Executor& executor) {
    constexpr Index kPixelsPerTask = 256;
    constexpr int kWidth = 32;
    cpu::for_each_segment(executor, projection.shape.batch, projection.shape.pixels, kPixelsPerTask,
                          [projection](Index ensemble, Index left, Index end) {
                            for (; left + kWidth <= end; left += kWidth)
                              project_pixels<kWidth>(projection, ensemble, left);
                            for (; left < end; ++left) project_pixels<1>(projection, ensemble, left);
                          });
  });
}

class SubtractProjection final : public StatelessStep {
 public:
  SubtractProjection(const ArraySpec& input, std::size_t axis, const ArraySpec& basis)
      : StatelessStep(sign(input, axis, basis)),
        axis_(axis),
        vectors_(vectors_in(basis)),
        is_shared_(basis.rank() == 2) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return carved_bytes(element_count(tile) / signature().domain[axis_].extent * vectors_ *
                        signature().outputs[0].dtype.bytes());
  }

 private:
  static Index vectors_in(const ArraySpec& basis) { return basis.shape[basis.rank() - 2]; }

  static Signature sign(const ArraySpec& input, std::size_t axis, const ArraySpec& basis) {
    Signature signature =
        Signature::elementwise("subtract " + counted(vectors_in(basis), "component"), input.shape, input.dtype);
    signature.domain[axis].divisible = false;
    std::vector<AxisUse> of_basis = signature.inputs[0];
    of_basis.resize(basis.rank() - 2);
    of_basis.resize(basis.rank());
    signature.inputs[0][axis] = {};
    signature.inputs.push_back(std::move(of_basis));
    // A pass may read a whole Gram matrix for each chunk, so the chunk should be as large.
    ask_for_pixels(signature, axis + 1, 2 * input.shape[axis]);
    signature.position_free = true;
    signature.work = static_cast<double>(vectors_in(basis) * (input.dtype.complex ? 8 : 2));
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Ensembles shape = ensembles_of(shape_of(launch.domain), axis_);
    visit_working(signature().outputs[0].dtype, [&]<class T>(T) {
      std::span<std::byte> scratch = launch.scratch;
      enqueue_projection(
          stream, Projection<T>{shape, vectors_, launch.inputs[1].as<T>(), is_shared_ ? 0 : vectors_ * shape.frames,
                                launch.inputs[0].as<T>(), carve<T>(scratch, shape.batch * vectors_ * shape.pixels),
                                launch.outputs[0].as<T>()});
    });
  }

  std::size_t axis_;
  Index vectors_;
  bool is_shared_;
};

}  // namespace

std::shared_ptr<const Step> make_subtract_projection(const ArraySpec& input, std::size_t axis, const ArraySpec& basis) {
  return std::make_shared<SubtractProjection>(input, axis, basis);
}

}  // namespace refocal::clutter
