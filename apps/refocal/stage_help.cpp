#include <sstream>

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "pipeline/stage.hpp"

namespace refocal::app {
namespace {

std::vector<std::string> describe(const Option& option) {
  const std::optional<Value> fallback = option.default_value();
  const std::string unless_given = fallback ? fallback->describe() : "";
  return {"  " + option.name, option.required ? "required" : unless_given,
          option.words.empty() ? option.help : text("{}: {}", list_choices(option.words), option.help)};
}

void describe(const StageType& stage) {
  say(text("{}{}{}: {}", stage.type, stage.method.empty() ? "" : " by ", stage.method, stage.summary));
  say("");
  std::vector<std::vector<std::string>> rows;
  for (const Option& option : stage.options) rows.push_back(describe(option));
  say_table(rows);
  say("");
  std::istringstream lines(stage.example_table());
  for (std::string line; std::getline(lines, line);) say("    " + line);
  say("");
}

}  // namespace

void describe_stages(const std::string& type) {
  const auto is_wanted = [&](const StageType& stage) {
    return type.empty() || stage.type == type || stage.method == type;
  };
  if (std::ranges::none_of(stage_types(), is_wanted)) {
    throw InputError(text(R"(a stage's type must be {}, not "{}")", list_choices(stage_type_names()), type));
  }
  for (const StageType& stage : stage_types()) {
    if (is_wanted(stage)) describe(stage);
  }
}

}  // namespace refocal::app
