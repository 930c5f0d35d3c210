#pragma once

// The command line as its parser knows it, and what is written from that: completions and the man page.

#include <string>
#include <vector>

namespace refocal::app {

struct Parameter {
  /// "--force" or "INPUT".
  std::string name;
  /// What follows a flag, such as "SECONDS". Empty for a switch and for a positional argument.
  std::string value;
  /// Empty if any text will do.
  std::vector<std::string> choices;
  std::string help;
  bool is_required = false;
  bool is_list = false;
};

struct Usage {
  std::string name;
  std::string help;
  std::vector<Parameter> positionals;
  std::vector<Parameter> flags;
  std::vector<Usage> commands;
};

std::string bash_completion(const Usage& program);
std::string zsh_completion(const Usage& program);
std::string fish_completion(const Usage& program);

/// In roff.
std::string man_page(const Usage& program);

}  // namespace refocal::app
