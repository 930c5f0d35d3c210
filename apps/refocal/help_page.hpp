#pragma once

// What --help prints, and what a wrong call is told. Inline, because each file that includes CLI11 takes long to
// compile.

#include <CLI/CLI.hpp>

#include "apps/refocal/examples.hpp"
#include "apps/refocal/usage_commands.hpp"
#include "engine/core/text.hpp"
#include "pipeline/options/help.hpp"

namespace refocal::app {

/// Wraps each flag's help, leaves out the parser's notes on types and checks, and ends with examples.
class HelpPage : public CLI::Formatter {
 public:
  HelpPage() {
    label("Positionals", "Arguments");
    label("SUBCOMMAND", "COMMAND");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string value = parameter_of(*option).value;
    return value.empty() ? "" : " " + value;
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    constexpr std::size_t kWidth = 68;
    return join(wrap_help(parameter_of(*option).help, kWidth), "\n");
  }

  std::string make_footer(const CLI::App* command) const override {
    std::string lines;
    for (const Example& example : examples_for(command->get_name()))
      lines += text("  {}:\n    {}\n", example.purpose, example.call);
    return lines.empty() ? "" : "Examples:\n" + lines;
  }
};

/// What is wrong with the call that `app` could not parse, and how to mend it.
inline std::string explain_wrong_call(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const Usage usage = usage_of(chosen.empty() ? app : *chosen.front());
  const std::string name = chosen.empty() ? "refocal" : "refocal " + usage.name;
  const std::vector<std::string> left_over = app.remaining(true);
  if (!left_over.empty() && (chosen.empty() || left_over.front().starts_with("--"))) {
    const std::string word = left_over.front().substr(0, left_over.front().find('='));
    std::vector<std::string> known;
    for (const Parameter& flag : usage.flags) known.push_back(flag.name);
    for (const Usage& command : usage.commands) known.push_back(command.name);
    const std::optional<std::string> meant = nearest(word, known);
    return text("{} has no {} {}; {}", name, word.starts_with('-') ? "flag" : "command", word,
                meant ? text("did you mean {}?", *meant) : text("see {} --help", name));
  }
  const std::vector<Example> examples = examples_for(usage.name);
  const bool lacks_argument = dynamic_cast<const CLI::RequiredError*>(&error) != nullptr && !examples.empty();
  return text("{}{}; see {} --help", error.what(), lacks_argument ? ", as in " + examples.front().call : "", name);
}

}  // namespace refocal::app
