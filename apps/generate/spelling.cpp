#include "apps/generate/spelling.hpp"

#include <cmath>
#include <regex>

#include "apps/generate/contracts.hpp"
#include "engine/core/text.hpp"
#include "pipeline/options/help.hpp"

namespace refocal::generate {
namespace {

using Respelling = std::function<std::string(const std::string&)>;

std::string replaced(const std::string& words, const char* pattern, const char* by) {
  return std::regex_replace(words, std::regex(pattern), by);
}

/// Applies one function to what stands between backticks, and the other to the rest.
std::string respelt(const std::string& help, const Respelling& code, const Respelling& prose) {
  const std::string words = without_links(help);
  std::string result;
  bool is_code = false;
  for (std::size_t first = 0; first <= words.size(); is_code = !is_code) {
    const std::size_t end = std::min(words.find('`', first), words.size());
    const std::string part = words.substr(first, end - first);
    result += is_code ? '`' + code(part) + '`' : prose(part);
    first = end + 1;
  }
  return result;
}

/// Of a list that has a bracket at each end.
std::vector<std::string> items_of(const std::string& list, bool reversed) {
  const std::vector<std::string_view> parts = split(std::string_view(list).substr(1, list.size() - 2), ',');
  std::vector<std::string> items(parts.begin(), parts.end());
  if (reversed) std::ranges::reverse(items);
  return items;
}

/// Whether the option lists something for each axis, which MATLAB does in the opposite order.
bool follows_axes(const Option& option) {
  using enum Option::Kind;
  return contains(std::array{per_axis, signed_per_axis, reach, axes}, option.kind);
}

/// `name = value` as its two sides. The second is empty if the code is only a name, and both are if it is neither.
std::pair<std::string, std::string> split_assignment(const std::string& code, const StageType& stage) {
  const std::size_t equals = code.find(" = ");
  const std::string name = code.substr(0, equals);
  if (find_option(stage.options, name) == nullptr) return {};
  return {name, equals == std::string::npos ? "" : code.substr(equals + 3)};
}

std::string python_code(const std::string& code, const StageType& stage) {
  if (code == "true" || code == "false") return capitalised(code);
  if (code.starts_with("{ ")) return replaced(replaced(code, R"((\w+) = )", R"("$1": )"), R"((\{) | (\}))", "$1$2");
  const auto [name, value] = split_assignment(code, stage);
  if (name.empty()) return code;
  return python_name(name) + (value.empty() ? "" : "=" + python_code(value, stage));
}

std::string matlab_code(const std::string& code, const StageType& stage, const Option& option) {
  if (code == R"("float32")") return "'single'";
  if (code == R"("float64")") return "'double'";
  if (code.starts_with('"')) return replaced(code, "\"", "'");
  if (code.starts_with("(...")) return text("({})", join(items_of(code, true)));
  if (code.starts_with('[')) return text("[{}]", join(items_of(code, follows_axes(option)), " "));
  if (code.starts_with("{ ")) return text("struct({})", replaced(join(items_of(code, false)), R"((\w+) = )", "'$1', "));
  const auto [name, value] = split_assignment(code, stage);
  if (name.empty()) return code;
  return value.empty() ? matlab_name(name) : text("'{}', {}", matlab_name(name), matlab_code(value, stage, {}));
}

std::string matlab_prose(const std::string& prose) {
  std::string words = replaced(prose, R"(\blast (two |three )?ax([ie])s\b)", "first $1ax$2s");
  words = replaced(replaced(words, R"(\ban axis\b)", "a dimension"), R"((^|[^-])\baxis\b)", "$1dimension");
  return replaced(replaced(words, R"(\baxes\b)", "dimensions"), R"(\bMATLAB's\s)", "");
}

std::string default_of(const Option& option, bool for_matlab) {
  if (for_matlab && option.matlab_fallback) return text("`{}`", option.matlab_fallback->describe());
  if (!option.fallback || option.fallback->kind == Value::Kind::table) return "";
  if (!for_matlab || option.kind != Option::Kind::axes) return text("`{}`", option.fallback->describe());
  const std::vector<Value> axes = as_items(*option.fallback);
  if (axes.size() == 1 && axes.front().number == -1) return "the first dimension whose size is not 1";
  if (axes.size() == 1 && axes.front().number == 0) return "the last dimension";
  return matlab_value(*option.fallback, option, 0);
}

/// Very large and very small numbers get a power of 1,000, as in 633e-9.
std::string number_text(double number) {
  const double size = std::abs(number);
  if (size == 0 || (size >= 1e-2 && size < 1e5)) return text("{}", number);
  const double exponent = 3 * std::floor(std::log10(size) / 3);
  return text("{:.12g}e{}", number / std::pow(10, exponent), exponent);
}

std::vector<std::string> each_of(const Value& value, const std::function<std::string(const Value&)>& spell) {
  std::vector<std::string> items;
  std::ranges::transform(value.items, std::back_inserter(items), spell);
  return items;
}

}  // namespace

std::string meaning_of(const Option& option, bool for_matlab) {
  std::string meaning = for_matlab && !option.matlab_help.empty() ? option.matlab_help : option.help;
  for (std::size_t i = 0; i < option.words.size(); ++i) {
    const char* const before = i + 1 < option.words.size() ? ", " : " or ";
    meaning += text(R"({}`"{}"`{})", i == 0 ? ". One of " : before, option.words[i],
                    i == 0 && !option.required ? " (default)" : "");
  }
  if (option.required) return meaning + ". Required";
  const std::string fallback = default_of(option, for_matlab);
  return fallback.empty() ? meaning : text("{}. Default: {}", meaning, fallback);
}

std::string python_name(const std::string& name) {
  static const std::regex kKeyword(
      "and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|if|import|in|is|"
      "lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield");
  return std::regex_match(name, kKeyword) ? name + '_' : name;
}

std::string matlab_name(const std::string& name) {
  std::string joined;
  for (const std::string_view part : split(name, '_')) joined += capitalised(std::string(part));
  return joined;
}

std::string in_python(const std::string& help, const StageType& stage) {
  return respelt(help, [&](const std::string& code) { return python_code(code, stage); }, std::identity{});
}

std::string in_matlab(const std::string& help, const StageType& stage, const Option& option) {
  return respelt(help, [&](const std::string& code) { return matlab_code(code, stage, option); }, matlab_prose);
}

std::string python_value(const Value& value) {
  using enum Value::Kind;
  if (value.kind == flag) return value.flag ? "True" : "False";
  if (value.kind == number) return number_text(value.number);
  if (value.kind == list) return '[' + join(each_of(value, python_value)) + ']';
  if (value.kind != table) return '"' + replaced(value.text, R"(["\\])", R"(\$&)") + '"';
  return '{' + join(each_of(value, [](const Value& entry) { return '"' + entry.key + "\": " + python_value(entry); })) +
         '}';
}

std::string matlab_value(const Value& value, const Option& option, std::size_t rank) {
  const auto spell = [&](const Value& item) { return matlab_value(item, option, rank); };
  if (value.kind == Value::Kind::flag) return value.describe();
  if (value.kind == Value::Kind::text) return '\'' + replaced(value.text, "'", "''") + '\'';
  if (value.kind == Value::Kind::table) {
    const auto field = [&](const Value& entry) {
      return text("'{}', {}", entry.key, matlab_value(entry, inner_option(option, entry), rank));
    };
    return text("struct({})", join(each_of(value, field)));
  }
  if (value.kind == Value::Kind::number) {
    if (option.kind != Option::Kind::axes) return number_text(value.number);
    return number_text(value.number < 0 ? -value.number : static_cast<double>(rank) - value.number);
  }
  std::vector<std::string> items = each_of(value, spell);
  if (follows_axes(option)) std::ranges::reverse(items);
  if (items.size() == 1) return items.front();
  // An array's last axis is MATLAB's first dimension, so its innermost lists are columns.
  const bool is_column =
      option.kind == Option::Kind::array && !items.empty() && value.items.front().kind == Value::Kind::number;
  return text("[{}]", join(items, is_column ? "; " : " "));
}

std::string paragraph(const std::string& help, const std::string& prefix, std::size_t width) {
  std::string lines;
  for (const std::string& line : wrap_help(help, width - prefix.size())) lines += text("{}{}\n", prefix, line);
  return lines;
}

std::string two_columns(const std::vector<std::pair<std::string, std::string>>& rows, const std::string& prefix,
                        std::size_t width) {
  std::size_t longest = 0;
  for (const auto& row : rows) longest = std::max(longest, row.first.size());
  std::string lines;
  for (const auto& [name, help] : rows)
    lines += paragraph(help, prefix + std::string(longest + 2, ' '), width).replace(prefix.size(), name.size(), name);
  return lines;
}

std::string wrapped_call(std::string head, const std::vector<std::string>& arguments, const std::string& line_break) {
  constexpr std::size_t kCodeWidth = 88;
  std::size_t line = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool fits = head.size() - line + arguments[i].size() < kCodeWidth;
    if (i > 0) head += fits ? ", " : ',' + line_break;
    if (i > 0 && !fits) line = head.rfind('\n');
    head += arguments[i];
  }
  return head + ')';
}

std::string capitalised(std::string help) {
  const std::size_t first = help.starts_with('[') ? 1 : 0;
  if (first < help.size()) help[first] = static_cast<char>(std::toupper(static_cast<unsigned char>(help[first])));
  return help;
}

}  // namespace refocal::generate
