#include "stages/stage.hpp"

#include "engine/core/text.hpp"
#include "stages/common/convert.hpp"
#include "stages/convolve/convolve.hpp"
#include "stages/focus/angular_spectrum.hpp"

namespace refocal {

void Lowering::convert(bool complex) {
  const DType wanted{precision, complex || spec().dtype.complex};
  if (spec().dtype != wanted) apply(make_convert(spec(), wanted));
}

std::string StageType::example_table() const {
  return text("[[stage]]\ntype = \"{}\"\n{}{}", type, method.empty() ? "" : text("method = \"{}\"\n", method), example);
}

std::vector<std::string> stage_type_names() {
  std::vector<std::string> names;
  for (const StageType& known : stage_types()) {
    if (!contains(names, known.type)) names.push_back(known.type);
  }
  return names;
}

const std::vector<StageType>& stage_types() {
  static const std::vector<StageType> types{
      convolve_stage(),
      angular_spectrum_stage(),
  };
  return types;
}

}  // namespace refocal
