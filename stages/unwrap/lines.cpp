#include "stages/unwrap/lines.hpp"

#include "ops/for_each_row.hpp"
#include "ops/scratch.hpp"
#include "ops/stateless_step.hpp"
#include "stages/unwrap/line_kernel.hpp"

namespace refocal {
namespace {

class UnwrapLines final : public StatelessStep {
 public:
  UnwrapLines(Signature signature, std::size_t axis, Index length)
      : StatelessStep(std::move(signature)),
        axis_(axis),
        // The square root keeps both the stretches and their join short.
        stretch_length_(std::max(kShortestStretch, static_cast<Index>(std::sqrt(length)))),
        stretches_per_line_(ceil_div(length, stretch_length_)) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return carved_bytes(count_stretches(tile) * Index{sizeof(PhaseStretch<double>)});
  }

 private:
  static constexpr Index kShortestStretch = 32;

  [[nodiscard]] Index count_stretches(Shape tile) const {
    tile[axis_] = stretches_per_line_;
    return element_count(tile);
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Shape tile = shape_of(launch.domain);
    const Index inner = element_count(tile, axis_ + 1, tile.size());
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      using Kernel = UnwrapLinesKernel<Real>;
      std::span<std::byte> scratch = launch.scratch;
      auto* const stretches = carve<PhaseStretch<Real>>(scratch, count_stretches(tile));
      for (const auto sweep : {Kernel::Sweep::measure, Kernel::Sweep::join, Kernel::Sweep::unwrap}) {
        for_each_row(stream, element_count(tile, 0, axis_),
                     sweep == Kernel::Sweep::join ? inner : stretches_per_line_ * inner,
                     Kernel{sweep, tile[axis_], inner, stretch_length_, stretches_per_line_,
                            launch.inputs[0].as<Real>(), launch.outputs[0].as<Real>(), stretches});
      }
    });
  }

  std::size_t axis_;
  Index stretch_length_;
  Index stretches_per_line_;
};

}  // namespace

std::shared_ptr<const Step> make_unwrap_lines(const ArraySpec& phases, std::size_t axis) {
  Signature signature = Signature::elementwise("unwrap", phases.shape, phases.dtype);
  signature.domain[axis].divisible = false;
  signature.position_free = true;
  return std::make_shared<UnwrapLines>(std::move(signature), axis, phases.shape[axis]);
}

}  // namespace refocal
