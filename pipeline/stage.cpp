#include "pipeline/stage.hpp"

#include "engine/core/text.hpp"

namespace refocal {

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

}  // namespace refocal
