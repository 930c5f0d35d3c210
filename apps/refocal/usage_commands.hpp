#pragma once

// Inline, because each file that includes CLI11 takes long to compile.

#include <CLI/CLI.hpp>

#include "apps/refocal/console.hpp"
#include "apps/refocal/usage.hpp"
#include "engine/core/text.hpp"

namespace refocal::app {

inline Parameter parameter_of(const CLI::Option& option) {
  Parameter parameter{.name = option.get_name(),
                      .help = option.get_description(),
                      .is_required = option.get_required(),
                      .is_list = option.get_items_expected_max() > 1};
  if (!option.get_default_str().empty()) parameter.help += ". The default is " + option.get_default_str();
  // CLI11 tells of choices only here, as in "TEXT:{gzip,zstd}".
  const std::string type = option.get_type_name();
  if (const std::size_t brace = type.find('{'); brace != std::string::npos) {
    const std::string listed = type.substr(brace + 1, type.find('}') - brace - 1);
    for (const std::string_view word : split(listed, ',')) parameter.choices.emplace_back(word);
  }
  if (option.nonpositional() && option.get_items_expected_max() > 0) {
    const std::string without_range = type.substr(0, std::min(type.find(":INT in"), type.find(":FLOAT in")));
    parameter.value = parameter.choices.empty() ? without_range : join(parameter.choices, "|");
  }
  return parameter;
}

/// Without what --help leaves out, which is in no group.
inline Usage usage_of(const CLI::App& app) {
  const auto is_shown = [](const auto* part) { return !part->get_group().empty(); };
  Usage usage{.name = app.get_name(), .help = app.get_description()};
  for (const CLI::Option* option : app.get_options(is_shown)) {
    (option->nonpositional() ? usage.flags : usage.positionals).push_back(parameter_of(*option));
  }
  for (const CLI::App* command : app.get_subcommands(is_shown)) usage.commands.push_back(usage_of(*command));
  return usage;
}

/// Adds `completion` and `manual`, which describe all of `app` as it is when they are called.
inline void add_usage_commands(CLI::App& app) {
  using Writer = std::string (*)(const Usage&);
  const auto print = [&app](Writer write) {
    std::istringstream lines(write(usage_of(app)));
    for (std::string line; std::getline(lines, line);) say(line);
  };
  static const std::map<std::string, Writer> shells{
      {"bash", bash_completion}, {"fish", fish_completion}, {"zsh", zsh_completion}};
  CLI::App* const completion =
      app.add_subcommand("completion", "Print a script with which a shell completes these commands");
  const CLI::Option* const shell =
      completion->add_option("SHELL", "The shell that will read it")->required()->check(CLI::IsMember(shells));
  completion->callback([=] { print(shells.at(shell->as<std::string>())); });
  app.add_subcommand("manual", "Print the man page")->callback([=] { print(man_page); });
}

}  // namespace refocal::app
