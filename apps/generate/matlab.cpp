// The stages' functions and methods in MATLAB and Octave, with their help.

#include <ranges>

#include "apps/generate/contracts.hpp"
#include "apps/generate/generate.hpp"
#include "apps/generate/spelling.hpp"
#include "engine/core/text.hpp"
#include "pipeline/options/help.hpp"
#include "pipeline/stage_call.hpp"

namespace refocal::generate {
namespace {

constexpr std::size_t kHelpWidth = 100;
constexpr const char* kGeneratedRemark = "% This file is generated from the stages' contracts.\n";

/// As MATLAB's help writes the names of functions and of their arguments.
std::string shouted(std::string name) {
  std::erase(name, '_');
  for (char& letter : name) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return name;
}

std::string matlab_summary(const Callable& callable) {
  return plain_help(in_matlab(callable.summary, callable.contracts.front()));
}

/// A function's arguments, from those of the method.
std::vector<std::string> with_input(std::vector<std::string> arguments, std::string input, const Callable& callable) {
  arguments.insert(arguments.begin() + (callable.takes_formula() ? 1 : 0), std::move(input));
  return arguments;
}

std::vector<std::string> matlab_arguments(const Value& table, std::size_t rank) {
  const auto spell = [&](const Value& entry) {
    const Option option = option_for(table, entry);
    if (option.kind != Option::Kind::stages) return matlab_value(entry, option, rank);
    std::string pipeline = "refocal.Pipeline()";
    for (const Value& inner : as_items(entry))
      pipeline = text("{}({}, {})", stage_type_of(inner).type, pipeline, join(matlab_arguments(inner, rank)));
    return pipeline;
  };
  const auto [leading, named] = arguments_of(table);
  std::vector<std::string> arguments;
  std::ranges::transform(leading, std::back_inserter(arguments), spell);
  for (const Value& entry : named) arguments.push_back(text("'{}', {}", matlab_name(entry.key), spell(entry)));
  return arguments;
}

std::string example_help(const Callable& callable, const StageType& stage) {
  const std::string code = matlab_example(callable, stage);
  std::string help = stage.example.needs_gpu ? "%   Example, for a machine with a GPU:\n" : "%   Example:\n";
  for (std::size_t first = 0, end = 0; first < code.size(); first = end + 1) {
    end = std::min(code.find('\n', first), code.size());
    help += text("%     {}\n", code.substr(first, end - first));
  }
  return help;
}

std::string contract_help(const Callable& callable, const StageType& stage) {
  const std::string method = stage.method.empty() ? "" : text("'{}': {} ", stage.method, stage.summary);
  std::string help = paragraph(in_matlab(method + stage.description(true), stage), "%   ", kHelpWidth);
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Option& option : stage.options)
    rows.emplace_back(matlab_name(option.name), in_matlab(meaning_of(option, true), stage, option));
  for (const ReadingType& reading : stage.readings)
    rows.emplace_back("REPORT." + reading.name, in_matlab(reading.help, stage));
  if (!rows.empty()) help += "%\n" + two_columns(rows, "%     ", kHelpWidth);
  return text("%\n{}%\n{}", help, example_help(callable, stage));
}

/// The names of the first `count` leading options and of the input, as a call lists them.
std::string call_form(const Callable& callable, std::size_t count) {
  std::vector<std::string> names;
  for (const Option& option : std::span(callable.leading).first(count)) names.push_back(option.name);
  return join(with_input(names, "x", callable));
}

std::size_t required_leading(const Callable& callable) {
  return std::ranges::count_if(callable.leading, &Option::required);
}

std::string function_help(const Callable& callable) {
  const std::string name = shouted(callable.name);
  std::string help = text("%{} {}\n", name, matlab_summary(callable));
  const std::size_t required = required_leading(callable);
  if (required < callable.leading.size())
    help += text("%   Y = REFOCAL.{}({})\n", name, shouted(call_form(callable, required)));
  help += text("%   Y = REFOCAL.{}({})\n", name, shouted(call_form(callable, callable.leading.size())));
  help += text(
      "%   [Y, REPORT] = REFOCAL.{}(..., NAME, VALUE) takes these options, and the settings\n%   that HELP "
      "REFOCAL.PIPELINE lists.\n",
      name);
  if (callable.takes_formula()) {
    help +=
        "%   To use another array in the expression, pass it as a NAME and a VALUE too. If its name\n%   is quiet or "
        "method, pass it in 'Inputs' instead.\n";
  }
  std::vector<std::string> related;
  for (const StageType& stage : callable.contracts) {
    help += contract_help(callable, stage);
    for (const std::string& other : stage.see_also) related.push_back("REFOCAL." + shouted(other));
  }
  related.emplace_back("REFOCAL.PIPELINE");
  return help + text("%\n%   See also {}.\n", join(related));
}

/// What tells a leading option's value from the name of another option, as `stage.m` reads it.
std::string leading_form(const Option& option) {
  using enum Option::Kind;
  if (option.kind == choice && !option.required) return text("{{'{}'}}", join(option.words, "', '"));
  const bool may_be_text = contains(std::array{choice, path, word, expression, selection, array}, option.kind);
  return option.required && may_be_text ? "true" : "false";
}

/// Code for a stage's steps, from the arguments in `varargin`.
std::string steps_of(const Callable& callable) {
  std::vector<std::string> names;
  std::vector<std::string> forms;
  for (const Option& option : callable.leading) {
    names.push_back(text("'{}'", option.name));
    forms.push_back(leading_form(option));
  }
  return text("refocal.internal.stage('{}', varargin, {{{}}}, {{{}}})", callable.name, join(names), join(forms));
}

/// If `front` has a function of the stage's name in +internal/+special, that runs the steps in place of `apply`.
std::string function_file(const Callable& callable, const std::filesystem::path& front) {
  const std::string& name = callable.name;
  const std::size_t required = required_leading(callable);
  std::string code = text("function [y, varargout] = {}({}x, varargin)\n{}\n{}", name,
                          callable.takes_formula() ? "expression, " : "", function_help(callable), kGeneratedRemark);
  code += text("if nargin < {}\n    refocal.internal.usage('refocal.{}({})');\nend\n", 1 + required, name,
               call_form(callable, callable.leading.size()));
  if (callable.takes_formula()) {
    code += text(R"m(if ~ischar(expression) && ~isstring(expression)
    error('refocal:class', 'refocal: {} takes its expression first, as text, not %s', class(expression));
end
varargin = [{{expression}}, varargin];
)m",
                 name);
  }
  code += text("steps = {};\n", steps_of(callable));
  for (const auto& [option, word] : callable.contracts.front().function_defaults)
    code += text("steps = [steps(1:2), {{'{}', '{}'}}, steps(3:end)];\n", option, word);
  const bool is_special = exists(front / "+refocal/+internal/+special" / (name + ".m"));
  return code + text("[y, varargout{{1:nargout - 1}}] = refocal.internal.{}(x, steps);\nend\n",
                     is_special ? "special." + name : "apply");
}

std::string methods_file() {
  std::string code =
      text("classdef StageMethods\n%STAGEMETHODS Each stage as a method of REFOCAL.PIPELINE.\n\n{}    methods",
           kGeneratedRemark);
  for (const Callable& callable : callables()) {
    code += text(R"m(
        function p = {0}(p, varargin)
            %{1} {2}
            %   It returns a longer pipeline, and takes the arguments of REFOCAL.{1} without X.
            p = p.append({3});
        end
)m",
                 callable.name, shouted(callable.name), matlab_summary(callable), steps_of(callable));
  }
  return code + "    end\nend\n";
}

std::string contents_file(const std::filesystem::path& front) {
  constexpr std::string_view kPlace = "@stages@\n";
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Callable& callable : callables()) rows.emplace_back(callable.name, "- " + matlab_summary(callable));
  std::string contents = read_file(front / "Contents.m.in");
  return contents.replace(contents.find(kPlace), kPlace.size(), two_columns(rows, "%   ", 2 * kHelpWidth));
}

}  // namespace

std::string matlab_example(const Callable& callable, const StageType& stage) {
  const StageExample& example = stage.example;
  if (!example.matlab.empty()) return example.matlab;
  std::vector<std::string> size;
  for (const Index extent : std::views::reverse(example.input)) size.push_back(std::to_string(extent));
  size.resize(std::max<std::size_t>(size.size(), 2), "1");
  const std::vector<std::string> arguments =
      with_input(matlab_arguments(example_of(stage), example.input.size()), "x", callable);
  return text("x = rand({}, 'single');\n{};\n", join(size),
              wrapped_call(text("y = refocal.{}(", stage.type), arguments, " ...\n    "));
}

Files matlab_files(const std::filesystem::path& front) {
  Files files{{"+refocal/Contents.m", contents_file(front)}, {"+refocal/+internal/StageMethods.m", methods_file()}};
  for (const Callable& callable : callables())
    files[text("+refocal/{}.m", callable.name)] = function_file(callable, front);
  return files;
}

}  // namespace refocal::generate
