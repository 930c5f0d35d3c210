#include "stages/stage.hpp"

#include "engine/core/text.hpp"
#include "stages/cast/cast.hpp"
#include "stages/common/convert.hpp"
#include "stages/convolve/convolve.hpp"
#include "stages/cuda/cuda_stage.hpp"
#include "stages/focus/angular_spectrum.hpp"
#include "stages/map/map.hpp"

namespace refocal {

void Lowering::convert(bool complex) {
  const DType wanted{precision, complex || spec().dtype.complex};
  if (spec().dtype != wanted) apply(make_convert(spec(), wanted));
}

std::vector<Source*> Lowering::sources(Source& input) const {
  std::vector<Source*> all{&input};
  for (const auto& source : side_inputs) all.push_back(source.get());
  return all;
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
      convolve_stage(), angular_spectrum_stage(), map_stage(), cast_stage(), cuda_stage(),
  };
  return types;
}

}  // namespace refocal
