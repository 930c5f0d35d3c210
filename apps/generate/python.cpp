// The stages' functions and methods in Python, with their types and help. The code is laid out as ruff would format it.

#include <sstream>

#include "apps/generate/contracts.hpp"
#include "apps/generate/generate.hpp"
#include "apps/generate/spelling.hpp"
#include "engine/core/text.hpp"
#include "pipeline/engine_options.hpp"
#include "pipeline/stage_call.hpp"

namespace refocal::generate {
namespace {

constexpr std::size_t kDocstringWidth = 104;

constexpr const char* kPythonPreamble = R"py("""{} It is generated from the stages' contracts."""

from __future__ import annotations

{}
)py";

/// The parameters of a call, in order.
using Parameters = std::vector<std::string>;

bool names_a_type(const Option& option) { return contains(option.words, "float32"); }

/// The aliases are those of _keywords.py.
std::string annotation(const Option& option) {
  using enum Option::Kind;
  switch (option.kind) {
    case flag: return "bool";
    case number:
    case positive: return "Number";
    case count:
    case size: return "Count";
    case path: return "Path";
    case per_axis:
    case signed_per_axis:
    case interval: return "Numbers";
    case reach:
    case axes: return "Integers";
    case arrays:
    case numbers: return "Table";
    case expression:
    case word: return "str";
    case stages: return "StageMethods";
    case choice: return names_a_type(option) ? "Option" : "Literal[\"" + join(option.words, "\", \"") + "\"]";
    default: return "Option";
  }
}

/// `fallback` is code for the default. Without one, None leaves an option out.
std::string parameter(const Option& option, const std::string& fallback = "") {
  std::string declared = text("{}: {}", python_name(option.name), annotation(option));
  if (option.required) return declared;
  return declared + (fallback.empty() ? " | None = None" : " = " + fallback);
}

/// A function's input is `x`, unless an option has that name.
std::string input_parameter(const StageType& stage) {
  return find_option(stage.options, "x") != nullptr ? "data" : "x";
}

/// The parameters of one contract's function or method.
Parameters parameters_of(const Callable& callable, const StageType& stage, bool is_method) {
  const auto declare = [&](const Option& option) {
    const bool differs = !is_method && stage.function_defaults.contains(option.name);
    return parameter(option, differs ? '"' + option.words.front() + '"' : "");
  };
  Parameters parameters{is_method ? "self" : input_parameter(stage) + ": Array"};
  if (callable.has_methods()) {
    parameters.insert(parameters.end(), {"/", text(R"(method: Literal["{}"])", stage.method)});
  } else {
    std::ranges::transform(callable.leading, std::back_inserter(parameters), declare);
  }
  if (callable.takes_formula()) {
    if (!is_method) std::swap(parameters[0], parameters[1]);
    parameters.insert(parameters.begin() + 2, "/");
  }
  parameters.emplace_back("*");
  for (const Option& option : stage.options) {
    if (!contains(stage.positional, option.name)) parameters.push_back(declare(option));
  }
  if (parameters.back() == "*") parameters.pop_back();
  const std::string keywords = is_method ? "Unpack[MethodKeywords]" : "Unpack[FunctionKeywords]";
  parameters.push_back("**more: " + (callable.takes_formula() ? "Option" : keywords));
  return parameters;
}

/// With one item a line, each followed by a comma.
std::string bracketed(const std::string& indent, const std::string& head, const std::vector<std::string>& items,
                      const std::string& tail) {
  return text("{0}{1}\n{0}    {2},\n{0}{3}\n", indent, head, join(items, ",\n    " + indent), tail);
}

std::vector<std::string> python_arguments(const Value& table);

std::string python_argument(const Value& table, const Value& entry) {
  if (option_for(table, entry).kind != Option::Kind::stages) return python_value(entry);
  std::string pipeline = "refocal.Pipeline()";
  for (const Value& inner : as_items(entry))
    pipeline += text(".{}({})", stage_type_of(inner).type, join(python_arguments(inner)));
  return pipeline;
}

std::vector<std::string> python_arguments(const Value& table) {
  const auto [leading, named] = arguments_of(table);
  std::vector<std::string> arguments;
  for (const Value& entry : leading) arguments.push_back(python_argument(table, entry));
  for (const Value& entry : named)
    arguments.push_back(text("{}={}", python_name(entry.key), python_argument(table, entry)));
  return arguments;
}

/// As doctest reads it.
std::string doctest_example(const Callable& callable, const StageType& stage) {
  std::istringstream code(python_example(callable, stage));
  std::vector<std::string> lines;
  for (std::string line; std::getline(code, line);)
    lines.push_back(text("    {} {}", line.starts_with(' ') ? "..." : ">>>", line));
  return join(lines, "\n") + (stage.example.needs_gpu ? "  # doctest: +SKIP\n" : "\n");
}

std::string contract_docstring(const Callable& callable, const StageType& stage) {
  const std::string method = stage.method.empty() ? "" : text(R"("{}": {} )", stage.method, stage.summary);
  std::string help = paragraph(in_python(method + stage.description(), stage), "    ", kDocstringWidth);
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Option& option : stage.options)
    rows.emplace_back(python_name(option.name), in_python(meaning_of(option), stage));
  for (const ReadingType& reading : stage.readings)
    rows.emplace_back("report." + reading.name, in_python(reading.help, stage));
  if (!rows.empty()) help += '\n' + two_columns(rows, "        ", kDocstringWidth);
  return text("{}\n{}\n", help, doctest_example(callable, stage));
}

std::string function_docstring(const Callable& callable) {
  std::string help = callable.summary + "\n\n";
  for (const StageType& stage : callable.contracts) help += contract_docstring(callable, stage);
  const char* const variables =
      callable.takes_formula()
          ? R"(Pass other arrays as keywords, or as in `inputs={"out": array}` if the name is an option's. )"
          : "";
  help += paragraph(
      text("{}Like Pipeline.run, it also takes `out`, `report`, `progress` and settings such as `device`.", variables),
      "    ", kDocstringWidth);
  return text("    r\"\"\"{}    \"\"\"\n", help);
}

std::string method_docstring(const Callable& callable) {
  std::string more =
      text("It returns a longer pipeline, and takes the options of refocal.{}, and `name`, `input` and `output`.",
           callable.name);
  for (const StageType& stage : stage_types()) {
    if (stage.type != callable.name) continue;
    for (const auto& entry : stage.function_defaults)
      more += text(R"( Here `{}` defaults to "{}", as it does in a file.)", entry.first,
                   find_option(stage.options, entry.first)->words.front());
  }
  return text("        \"\"\"{}\n\n{}        \"\"\"\n", callable.summary, paragraph(more, "        ", kDocstringWidth));
}

/// The keyword arguments that hand a call's options on.
std::vector<std::string> handed_on(const Callable& callable) {
  if (callable.has_methods()) return {"method=method", "**more"};
  OptionTable options = callable.leading;
  std::ranges::copy_if(callable.contracts.front().options, std::back_inserter(options),
                       [&](const Option& option) { return find_option(callable.leading, option.name) == nullptr; });
  std::vector<std::string> arguments;
  for (const Option& option : options) {
    std::string value = python_name(option.name);
    if (names_a_type(option)) value = text("type_name({})", value);
    if (option.kind == Option::Kind::selection) value = text("index_text({})", value);
    arguments.push_back(text("{}={}", python_name(option.name), value));
  }
  arguments.emplace_back("**more");
  return arguments;
}

/// A type that has methods gets an overload for each, so that each has its own keywords.
std::string definition(const Callable& callable, bool is_method) {
  const std::string indent = is_method ? "    " : "";
  const std::string gap = is_method ? "\n" : "\n\n";
  const std::string head = text("def {}(", callable.name);
  const std::string tail = is_method ? ") -> Self:" : ") -> Array:";
  std::string code;
  Parameters parameters = parameters_of(callable, callable.contracts.front(), is_method);
  if (callable.has_methods()) {
    for (const StageType& stage : callable.contracts)
      code += text("{}{}@overload\n{}", gap, indent,
                   bracketed(indent, head, parameters_of(callable, stage, is_method), tail + " ..."));
    parameters = {is_method ? "self" : "x: Array", "/", "method: str", "**more: Option"};
  }
  code += gap + bracketed(indent, head, parameters, tail);
  code += is_method ? method_docstring(callable) : function_docstring(callable);
  code += bracketed(indent + "    ", "options = given(", handed_on(callable), ")");
  if (is_method) return code + text("        return self.stage(\"{}\", **options)\n", callable.name);
  const std::string input = callable.has_methods() ? "x" : input_parameter(callable.contracts.front());
  return code + text("    return run_stage(\"{}\", {}, options)\n", callable.name, input);
}

std::string typed_keys(const OptionTable& options) {
  std::string lines;
  for (const Option& option : options)
    lines += text("    {}: {} | None\n", python_name(option.name), annotation(option));
  return lines;
}

std::string settings_module() {
  return text(kPythonPreamble, "The keywords that every stage takes.", R"py(from typing import Literal, TypedDict

from ._keywords import Count, Path, Table
from ._options import Option
from ._watcher import ProgressFunction)py") +
         text(R"py(

class Settings(TypedDict, total=False):
{}    inputs: Table | None


class MethodKeywords(Settings, total=False):
{}

class FunctionKeywords(Settings, total=False):
    out: Option
    report: bool
    progress: ProgressFunction | None
)py",
              typed_keys(engine_options()), typed_keys(graph_keys()));
}

std::string methods_module() {
  std::string code =
      text(kPythonPreamble, "Each stage as a method of Pipeline.", R"py(from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Literal, overload

from ._keywords import Count, Integers, Number, Numbers, Path, Table, given
from ._options import Option, index_text, type_name

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._settings import MethodKeywords


class StageMethods(ABC):
    @abstractmethod
    def stage(self, type: str, /, **options: Option) -> Self: ...)py");
  for (const Callable& callable : callables()) code += definition(callable, true);
  return code;
}

std::string functions_module() {
  std::string code =
      text(kPythonPreamble, "Each stage as a function.", R"py(from typing import TYPE_CHECKING, Literal, overload

from ._arrays import Array
from ._functions import run_stage
from ._keywords import Count, Integers, Number, Numbers, Path, Table, given
from ._options import Option, index_text, type_name

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._settings import FunctionKeywords
    from ._stage_methods import StageMethods
)py");
  std::vector<std::string> names;
  for (const std::string& name : stage_type_names()) names.push_back('"' + name + '"');
  std::ranges::sort(names);
  code += bracketed("", "__all__ = [", names, "]");
  for (const Callable& callable : callables()) code += definition(callable, false);
  return code;
}

}  // namespace

std::string python_example(const Callable& callable, const StageType& stage) {
  std::vector<std::string> arguments = python_arguments(example_of(stage));
  arguments.insert(arguments.begin() + (callable.takes_formula() ? 1 : 0), "x");
  std::vector<std::string> extents;
  for (const Index extent : stage.example.input) extents.push_back(std::to_string(extent));
  return text("x = np.random.default_rng().random([{}], np.float32)\n{}\n", join(extents),
              wrapped_call(text("y = refocal.{}(", stage.type), arguments, "\n    "));
}

Files python_modules() {
  return {
      {"_settings.py", settings_module()}, {"_stage_methods.py", methods_module()}, {"_stages.py", functions_module()}};
}

}  // namespace refocal::generate
