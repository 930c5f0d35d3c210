#include <sstream>
#include <utility>

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "pipeline/options/help.hpp"
#include "pipeline/stage.hpp"

namespace refocal::app {
namespace {

using HelpRows = std::vector<std::vector<std::string>>;

/// Long help goes on in further rows.
void add_help_rows(HelpRows& rows, std::string name, std::string kind, const std::string& help) {
  constexpr std::size_t kColumnWidth = 68;
  name.insert(0, "  ");
  for (std::string& line : wrap_help(help, kColumnWidth))
    rows.push_back({std::exchange(name, {}), std::exchange(kind, {}), std::move(line)});
}

HelpRows option_rows(const StageType& stage) {
  HelpRows rows;
  for (const Option& option : stage.options) {
    const std::optional<Value> fallback = option.default_value();
    const std::string unless_given = fallback ? fallback->describe() : "";
    add_help_rows(rows, option.name, option.required ? "required" : unless_given,
                  option.words.empty() ? option.help : text("{}: {}", list_choices(option.words), option.help));
  }
  return rows;
}

void describe(const StageType& stage) {
  constexpr std::size_t kPageWidth = 100;
  say(text("{}{}{}: {}", stage.type, stage.method.empty() ? "" : " by ", stage.method, stage.summary));
  for (const std::string& line : wrap_help(stage.description(), kPageWidth)) say(line);
  say("");
  say_table(option_rows(stage));
  say("");
  if (!stage.readings.empty()) {
    HelpRows rows;
    for (const ReadingType& reading : stage.readings) add_help_rows(rows, reading.name, "measured", reading.help);
    say_table(rows);
    say("");
  }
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
