#include "pipeline/stage.hpp"

#include "engine/core/text.hpp"
#include "ops/counters.hpp"
#include "pipeline/options/references.hpp"

namespace refocal {

std::string StageType::description(bool for_matlab) const {
  const std::string& more = for_matlab && !matlab_help.empty() ? matlab_help : help;
  return text("It takes {}. The result is {}.{}{}", input, result, more.empty() ? "" : " ", more);
}

std::string StageType::example_table() const {
  return text("[[stage]]\ntype = \"{}\"\n{}{}", type, method.empty() ? "" : text("method = \"{}\"\n", method),
              example.options);
}

std::vector<std::string> stage_type_names() {
  std::vector<std::string> names;
  for (const StageType& known : stage_types()) {
    if (!contains(names, known.type)) names.push_back(known.type);
  }
  return names;
}

std::vector<std::string_view> counter_names() {
  std::vector<std::string_view> names{kSpreadNonFinite};
  for (const StageType& known : stage_types())
    std::ranges::transform(known.counters, std::back_inserter(names), &CounterType::name);
  return names;
}

bool looks_like_reading(const Value& value) {
  const std::string name = split_reading(value).second;
  return std::ranges::any_of(stage_types(), [&](const StageType& known) {
    return std::ranges::count(known.readings, name, &ReadingType::name) > 0;
  });
}

}  // namespace refocal
