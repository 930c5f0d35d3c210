#include "ops/layout/framing.hpp"

#include "engine/core/error.hpp"
#include "engine/fusion/frames.hpp"
#include "ops/layout/strided_copy.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

class Framing final : public StatelessStep {
 public:
  Framing(Signature signature, const Frames& frames) : StatelessStep(std::move(signature)), frames_(frames) {}

  /// A generated kernel reads the frames where they lie, so their overlap is never stored.
  [[nodiscard]] std::optional<Term> term() const override {
    return Frames::of(signature().inputs[0]) ? std::optional(Term::input(0)) : std::nullopt;
  }

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    copy_strided(stream, shape_of(launch.domain), frames_.strides(shape_of(launch.inputs[0].region)),
                 signature().outputs[0].dtype.bytes(), launch.inputs[0].data, launch.outputs[0].data);
  }

  Frames frames_;
};

}  // namespace

std::shared_ptr<const Step> make_framing(const ArraySpec& input, std::size_t axis, Index length, Index step) {
  REFOCAL_CHECK(length >= 1 && length <= input.shape.at(axis) && step >= 1);
  Shape shape = input.shape;
  shape[axis] = (shape[axis] - length) / step + 1;
  shape.insert(shape.begin() + static_cast<Index>(axis) + 1, length);
  Signature signature = Signature::elementwise("frame", shape, input.dtype);
  signature.domain[axis + 1].divisible = false;
  std::vector<AxisUse>& uses = signature.inputs[0];
  uses.erase(uses.begin() + static_cast<Index>(axis) + 1);
  uses[axis].window = {.taps = length, .stride = step};
  return std::make_shared<Framing>(std::move(signature), Frames{axis, step});
}

}  // namespace refocal
