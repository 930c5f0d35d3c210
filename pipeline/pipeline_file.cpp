#include "pipeline/pipeline_file.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "pipeline/options/scalars.hpp"
#include "pipeline/options/text_file.hpp"
#include "pipeline/options/toml_limits.hpp"

namespace refocal {
namespace {

Origin on_line(const Origin& file, Index line) {
  return {file.label.empty() ? "" : text("{}:{}", file.label, line), file.folder};
}

template <class Locate>
Value from_toml(const toml::node& node, const std::string& key, const Locate& locate) {
  Value value{.key = key, .origin = locate(node.source())};
  // Each item of a list has a copy of the key.
  constexpr std::size_t kMaxKeyLength = 255;
  if (key.size() > kMaxKeyLength)
    value.fail(text("a key has {} letters, and the limit is {}", key.size(), kMaxKeyLength));
  if (const auto* table = node.as_table()) {
    for (const auto& [name, entry] : *table) value.items.push_back(from_toml(entry, std::string(name.str()), locate));
  } else if (const auto* list = node.as_array()) {
    value.kind = Value::Kind::list;
    for (const toml::node& item : *list) value.items.push_back(from_toml(item, key, locate));
  } else if (const auto* words = node.as_string()) {
    value.kind = Value::Kind::text;
    value.text = words->get();
  } else if (const auto* flag = node.as_boolean()) {
    value.kind = Value::Kind::flag;
    value.flag = flag->get();
  } else if (node.is_number()) {
    value.kind = Value::Kind::number;
    value.origin.folder = std::filesystem::path();  // It would take most of a long list's memory.
    value.number = node.is_integer() ? static_cast<double>(node.as_integer()->get()) : node.as_floating_point()->get();
  } else {
    value.fail(text("{} is a date or a time, which no option takes", key));
  }
  return value;
}

Value parse_typed(const std::string& key, const std::string& typed, const Origin& origin) {
  const bool is_bracketed = typed.starts_with('[') || typed.starts_with('{');
  if (const std::optional<TomlExcess> excess = find_excess(typed)) {
    if (is_bracketed) throw InputError(text("{}: {}", origin.label, excess->message));
    return {.kind = Value::Kind::text, .text = typed, .key = key, .origin = origin};
  }
  try {
    const toml::table table = toml::parse("value = " + typed);
    const toml::node& node = table.at("value");
    // A comment or a further line would drop part of what was typed.
    const bool all_read =
        typed.find('\n') == std::string::npos && (node.is_string() || typed.find('#') == std::string::npos);
    if (all_read && !node.is_date()) return from_toml(node, key, [&](const auto&) { return origin; });
  } catch (const toml::parse_error& error) {
    if (is_bracketed) throw InputError(text("{}: {}", origin.label, error.description()));
  }
  // TOML refuses some numbers that people type, such as .5.
  Value value{.kind = Value::Kind::number, .key = key, .origin = origin};
  const char* const end = typed.data() + typed.size();
  if (const auto read = std::from_chars(typed.data(), end, value.number); read.ec == std::errc{} && read.ptr == end)
    return value;
  return {.kind = Value::Kind::text, .text = typed, .key = key, .origin = origin};
}

/// The item or entry that one part of a dotted key names. A missing entry is added, as an empty table.
Value& descend(Value& parent, const std::string& part, const Origin& origin) {
  if (parent.kind == Value::Kind::list) {
    std::vector<std::string> names;
    for (std::size_t index = 0; index < parent.items.size(); ++index) {
      const Value* const name = parent.items[index].find("name");
      if (part == std::to_string(index) || (name != nullptr && name->is(part))) return parent.items[index];
      if (name != nullptr) names.push_back(name->describe());
    }
    throw InputError(text("{}: there is no {}.{}; there are {}, counted from 0{}", origin.label, parent.key, part,
                          parent.items.size(), names.empty() ? "" : ", and the names " + join(names)));
  }
  if (parent.kind != Value::Kind::table) {
    throw InputError(text("{}: {} is {}, which has no keys", origin.label, parent.key, parent.describe()));
  }
  if (parent.key == "stage" && part == "0") return parent;  // A lone [stage].
  const auto found = std::ranges::find(parent.items, part, &Value::key);
  if (found != parent.items.end()) return *found;
  const Value::Kind kind = parent.key.empty() && part == "stage" ? Value::Kind::list : Value::Kind::table;
  return parent.items.emplace_back(Value{.kind = kind, .key = part, .origin = origin});
}

Value& value_at(Value& document, const std::string& dotted_key, const Origin& origin) {
  if (dotted_key.empty()) throw InputError(text("{}: the key is missing", origin.label));
  if (std::ranges::count(dotted_key, '.') >= kMaxKeyParts)
    throw InputError(text("{}: the key has more parts than the limit of {}", origin.label, kMaxKeyParts));
  Value* target = &document;
  std::istringstream parts(dotted_key);
  for (std::string part; std::getline(parts, part, '.');) target = &descend(*target, part, origin);
  return *target;
}

std::string quote(const std::string& words) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(words), toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

std::string format_entry(const Value& entry);

/// Not by toml++, which would write 633e-9 with 17 digits.
std::string format_value(const Value& value) {
  if (value.kind == Value::Kind::text) return quote(value.text);
  if (value.kind == Value::Kind::flag || value.kind == Value::Kind::number) {
    std::string written = value.describe();
    if (written == "-0") written += ".0";  // As an integer, it would lose its sign.
    return written;
  }
  std::vector<std::string> items;
  items.reserve(value.items.size());
  for (const Value& item : value.items) {
    items.push_back(value.kind == Value::Kind::table ? format_entry(item) : format_value(item));
  }
  return value.kind == Value::Kind::list ? text("[{}]", join(items)) : text("{{ {} }}", join(items));
}

std::string format_entry(const Value& entry) {
  return text("{} = {}", is_identifier(entry.key) ? entry.key : quote(entry.key), format_value(entry));
}

bool is_list_of_tables(const Value& value) {
  return value.kind == Value::Kind::list && !value.items.empty() && value.items.front().kind == Value::Kind::table;
}

/// `path` is the table's dotted key, which the tables of a body within it go on from.
std::string format_table(const std::string& path, bool is_in_list, const Value& table) {
  std::vector<std::reference_wrapper<const Value>> entries(table.items.begin(), table.items.end());
  for (const char* const first : {"name", "method", "type"})
    std::ranges::stable_partition(entries, [&](const Value& entry) { return entry.key == first; });
  std::string lines = is_in_list ? text("[[{}]]\n", path) : text("[{}]\n", path);
  std::string bodies;
  for (const Value& entry : entries) {
    if (!is_in_list || !is_list_of_tables(entry)) {
      lines += format_entry(entry) + '\n';
      continue;
    }
    for (const Value& inner : entry.items) bodies += '\n' + format_table(text("{}.{}", path, entry.key), true, inner);
  }
  return lines + bodies;
}

/// toml++ counts lines and letters from 1, and passes over a byte-order mark.
std::size_t offset_of(std::string_view toml, toml::source_position position) {
  std::size_t offset = toml.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  for (toml::source_index line = 1; line < position.line; ++line) offset = toml.find('\n', offset) + 1;
  const auto continues_a_letter = [&] { return offset < toml.size() && (toml[offset] & 0xC0) == 0x80; };
  for (toml::source_index column = 1; column < position.column; ++column) {
    for (++offset; continues_a_letter();) ++offset;
  }
  return offset;
}

/// What mends the slips that are common among people who are new to TOML, by the words of the parser's complaint.
std::string advice_on_toml(std::string_view complaint) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kAdvice{{
      {"utf-8", "save it as UTF-8"},
      {"escape sequence", "put a path that has backslashes in single quotes"},
      {"expected comma", "put commas between the items of a list"},
      {"value type", "put text in quotes"},
      {"decimal digit", "write a digit on both sides of a decimal point, as in 0.5"},
  }};
  for (const auto& [words, advice] : kAdvice) {
    if (complaint.find(words) != std::string_view::npos) return text("; {}", advice);
  }
  return "";
}

}  // namespace

/// toml++ drops remarks when it writes, so this edits the text where toml++ says that things are.
std::string with_engine_key(std::string toml, const std::string& key, const std::string& value) {
  parse_document(toml, {});  // For its message.
  const toml::table document = toml::parse(toml);
  const char* const newline = toml.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  const std::string entry = text("{} = {}", key, value);
  const toml::table* const engine = document["engine"].as_table();
  if (engine == nullptr)
    return text("{0}{2}{1}[engine]{1}{3}{1}", toml, newline, toml.ends_with('\n') ? "" : newline, entry);
  if (const toml::node* const old = engine->get(key)) {
    const std::size_t begin = offset_of(toml, old->source().begin);
    return toml.replace(begin, offset_of(toml, old->source().end) - begin, value);
  }
  const std::size_t start = offset_of(toml, engine->source().begin);
  if (engine->is_inline()) return toml.insert(start + 1, text(" {}{}", entry, engine->empty() ? " " : ","));
  if (toml[start] != '[') return toml.insert(start, text("engine.{}{}", entry, newline));
  const std::size_t line_end = std::min(toml.find_first_of("\r\n", start), toml.size());
  return toml.insert(line_end, newline + entry);
}

std::string format_document(const Value& document) {
  std::vector<std::string> tables;
  for (const char* key : {"engine", "inputs"}) {
    if (const Value* const table = document.find(key); table != nullptr && !table->items.empty())
      tables.push_back(format_table(key, false, *table));
  }
  if (const Value* const stages = document.find("stage")) {
    for (const Value& stage : as_items(*stages)) tables.push_back(format_table("stage", true, stage));
  }
  return join(tables, "\n");
}

Value parse_document(std::string_view toml, const Origin& origin) {
  if (const std::optional<TomlExcess> excess = find_excess(toml))
    Value{.origin = on_line(origin, excess->line)}.fail(excess->message);
  try {
    return from_toml(toml::parse(toml), "",
                     [&](const toml::source_region& region) { return on_line(origin, region.begin.line); });
  } catch (const toml::parse_error& error) {
    Value{.origin = on_line(origin, error.source().begin.line)}.fail(
        text("this is not valid TOML: {}{}", error.description(), advice_on_toml(error.description())));
  }
}

Value read_document(const std::filesystem::path& file) {
  return parse_document(read_text_file(file, "the pipeline"), {file.string(), file.parent_path()});
}

void set_key(Value& document, const std::string& dotted_key, const std::string& typed, const Origin& origin) {
  Value& target = value_at(document, dotted_key, origin);
  target = parse_typed(target.key, typed, origin);
}

void set_text(Value& document, const std::string& dotted_key, const std::string& words, const Origin& origin) {
  Value& target = value_at(document, dotted_key, origin);
  target = {.kind = Value::Kind::text, .text = words, .key = target.key, .origin = origin};
}

}  // namespace refocal
