#include "stages/stage.hpp"

#include "stages/common/convert.hpp"
#include "stages/convolve/convolve.hpp"
#include "stages/focus/angular_spectrum.hpp"

namespace refocal {

void Lowering::convert(bool complex) {
  const DType wanted{precision, complex || spec().dtype.complex};
  if (spec().dtype != wanted) apply(make_convert(spec(), wanted));
}

const std::vector<StageType>& stage_types() {
  static const std::vector<StageType> types{
      convolve_stage(),
      angular_spectrum_stage(),
  };
  return types;
}

}  // namespace refocal
