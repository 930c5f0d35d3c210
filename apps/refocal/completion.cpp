#include "apps/refocal/usage.hpp"
#include "engine/core/text.hpp"

namespace refocal::app {
namespace {

template <class Named>
std::string names_of(const std::vector<Named>& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Named& one : all) names.push_back(one.name);
  return join(names, " ");
}

/// Arms of a `case` over "COMMAND PREVIOUS CURRENT". Where they give no words, bash offers files.
std::string bash_arms(const Usage& command) {
  std::string arms;
  for (const Parameter& flag : command.flags) {
    if (flag.value.empty()) continue;
    arms += text("    '{} {} '*) words='{}' ;;\n", command.name, flag.name, join(flag.choices, " "));
  }
  arms += text("    '{} '*' -'*) words='{}' ;;\n", command.name, names_of(command.flags));
  for (const Parameter& positional : command.positionals) {
    if (positional.choices.empty()) continue;
    arms += text("    '{} '*) words='{}' ;;\n", command.name, join(positional.choices, " "));
  }
  return arms;
}

/// For within single quotes, where _arguments gives brackets and colons a meaning.
std::string zsh_escaped(const std::string& help) {
  std::string escaped;
  for (const char letter : help) {
    if (letter == '\'') escaped += "'\\'";
    if (letter == '[' || letter == ']' || letter == ':') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string zsh_arguments(const Usage& command) {
  const auto offer = [](const Parameter& parameter) {
    return parameter.choices.empty() ? "_files" : text("({})", join(parameter.choices, " "));
  };
  std::string call = "_arguments";
  for (const Parameter& flag : command.flags) {
    const bool takes_value = !flag.value.empty();
    call += text(" \\\n      '*{}{}[{}]{}'", flag.name, takes_value ? "=" : "", zsh_escaped(flag.help),
                 takes_value ? text(":{}:{}", zsh_escaped(flag.value), offer(flag)) : "");
  }
  for (const Parameter& positional : command.positionals) {
    call += text(" \\\n      '{}:{}:{}'", positional.is_list ? "*" : "", positional.name, offer(positional));
  }
  return call;
}

std::string fish_quoted(const std::string& help) {
  std::string quoted = "'";
  for (const char letter : help) {
    if (letter == '\'' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + "'";
}

/// Each line begins with `start`, which says when it applies.
std::string fish_lines(const std::string& start, const Usage& command) {
  const auto offer = [](const Parameter& parameter) {
    return parameter.choices.empty() ? "" : text(" -f -a '{}'", join(parameter.choices, " "));
  };
  std::string lines;
  for (const Parameter& flag : command.flags) {
    lines += text("{} -l {}{}{} -d {}\n", start, flag.name.substr(2), flag.value.empty() ? "" : " -r", offer(flag),
                  fish_quoted(flag.help));
  }
  for (const Parameter& positional : command.positionals) {
    if (!positional.choices.empty()) lines += text("{}{}\n", start, offer(positional));
  }
  for (const Usage& inner : command.commands) {
    lines += text("{} -f -a {} -d {}\n", start, inner.name, fish_quoted(inner.help));
  }
  return lines;
}

}  // namespace

std::string bash_completion(const Usage& program) {
  std::string arms;
  for (const Usage& command : program.commands) arms += bash_arms(command);
  return text(R"bash(_{0}() {{
  local current=$2 previous=$3 words=
  # bash cuts --flag=value into three words.
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  if ((COMP_CWORD == 1)); then
    words='{1} {2}'
  else case "${{COMP_WORDS[1]}} $previous $current" in
{3}  esac fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _{0} {0}
)bash",
              program.name, names_of(program.commands), names_of(program.flags), arms);
}

std::string zsh_completion(const Usage& program) {
  std::string summaries;
  std::string arms;
  for (const Usage& command : program.commands) {
    summaries += text("    '{}:{}'\n", command.name, zsh_escaped(command.help));
    arms += text("    {}) {} ;;\n", command.name, zsh_arguments(command));
  }
  return text(R"zsh(#compdef {0}

if ((CURRENT == 2)); then
  local -a summaries=(
{1}  )
  _describe command summaries
else
  shift words
  ((CURRENT--))
  case $words[1] in
{2}  esac
fi
)zsh",
              program.name, summaries, arms);
}

std::string fish_completion(const Usage& program) {
  std::string script = fish_lines(text("complete -c {} -n __fish_use_subcommand", program.name), program);
  for (const Usage& command : program.commands) {
    script +=
        fish_lines(text("complete -c {} -n '__fish_seen_subcommand_from {}'", program.name, command.name), command);
  }
  return script;
}

}  // namespace refocal::app
