#include "ops/layout/reframe.hpp"

#include "engine/core/error.hpp"
#include "ops/elementwise/convert.hpp"
#include "ops/for_each_row.hpp"
#include "ops/layout/reframe_kernel.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

class Reframe final : public StatelessStep {
 public:
  Reframe(std::string name, Windowing windowing)
      : StatelessStep(windowing.signature(std::move(name), windowing.input.dtype)), windowing_(std::move(windowing)) {}

  [[nodiscard]] std::optional<Term> term() const override {
    if (windowing_.windows.size() != 1 || !is_working(windowing_.input.dtype.scalar)) return std::nullopt;
    const auto& [axis, window, outputs] = windowing_.windows.front();
    return Term{Term::Reframing{axis, windowing_.input.shape[axis], outputs, window.offset, window.boundary},
                {Term::input(0)}};
  }

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    const WindowedLayout layout = windowing_.layout(launch, Windowing::Spare::filled);
    // Integers are moved as doubles, whose zero has the same bits.
    DType moved = windowing_.input.dtype;
    if (!is_working(moved.scalar)) moved.scalar = Scalar::float64;
    visit_working(moved, [&]<class T>(T) {
      for_each_row(stream, layout.boxes * layout.z.outputs * layout.y.outputs, layout.x.outputs,
                   ReframeKernel<T>{layout, launch.inputs[0].as<T>(), launch.outputs[0].as<T>()});
    });
  }

  Windowing windowing_;
};

}  // namespace

std::shared_ptr<const Step> make_reframe(std::string name, Windowing windowing) {
  REFOCAL_CHECK(is_working(windowing.input.dtype.scalar) || is_64_bit_integer(windowing.input.dtype.scalar));
  return std::make_shared<Reframe>(std::move(name), std::move(windowing));
}

}  // namespace refocal
