#include "stages/common/convert.hpp"

#include "engine/core/error.hpp"
#include "engine/runtime/for_each_row.hpp"
#include "stages/common/convert_kernel.hpp"
#include "stages/common/stateless_step.hpp"

namespace refocal {
namespace {

class Convert final : public StatelessStep {
 public:
  Convert(Signature signature, DType stored) : StatelessStep(std::move(signature)), stored_(stored) {}

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    const DType result = signature().outputs[0].dtype;
    const Index scalars = element_count(shape_of(launch.domain)) * (stored_.complex ? 2 : 1);
    visit_precision(result.scalar, [&]<class Real>(Real) {
      for_each_row(stream, 1, scalars,
                   ConvertKernel<Real>{stored_.scalar, result.complex && !stored_.complex, launch.inputs[0].data,
                                       launch.outputs[0].as<Real>()});
    });
  }

  DType stored_;
};

}  // namespace

std::shared_ptr<const Step> make_convert(const ArraySpec& input, DType result) {
  REFOCAL_CHECK(is_working(result.scalar) && (result.complex || !input.dtype.complex));
  Signature signature = Signature::elementwise("convert to " + result.name(), input.shape, result);
  signature.position_free = true;
  return std::make_shared<Convert>(std::move(signature), input.dtype);
}

}  // namespace refocal
