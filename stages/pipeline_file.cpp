#include "stages/pipeline_file.hpp"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <sstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {
namespace {

/// Room for a kernel written out, yet a volume given in the pipeline's place is refused before it is read.
constexpr Index kLargestFile = 16 * kMiB;

Origin on_line(const Origin& file, const toml::source_region& region) {
  return {file.label.empty() ? "" : text("{}:{}", file.label, region.begin.line), file.folder};
}

template <class Locate>
Value from_toml(const toml::node& node, const std::string& key, const Locate& locate) {
  Value value{.key = key, .origin = locate(node.source())};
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
    value.number = node.is_integer() ? static_cast<double>(node.as_integer()->get()) : node.as_floating_point()->get();
  } else {
    value.fail(text("{} is a date or a time, which no option takes", key));
  }
  return value;
}

Value parse_typed(const std::string& key, const std::string& typed, const Origin& origin) {
  try {
    const toml::table table = toml::parse("value = " + typed);
    const toml::node& node = table.at("value");
    // A comment or a further line would drop part of what was typed.
    const bool all_read =
        typed.find('\n') == std::string::npos && (node.is_string() || typed.find('#') == std::string::npos);
    if (all_read && !node.is_date()) return from_toml(node, key, [&](const auto&) { return origin; });
  } catch (const toml::parse_error& error) {
    if (typed.starts_with('[') || typed.starts_with('{'))
      throw InputError(text("{}: {}", origin.label, error.description()));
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
    for (std::size_t index = 0; index < parent.items.size(); ++index) {
      if (part == std::to_string(index)) return parent.items[index];
    }
    throw InputError(text("{}: there is no {}.{}; there are {}, counted from 0", origin.label, parent.key, part,
                          parent.items.size()));
  }
  if (parent.kind != Value::Kind::table) {
    throw InputError(text("{}: {} is {}, which has no keys", origin.label, parent.key, parent.describe()));
  }
  const auto found = std::ranges::find(parent.items, part, &Value::key);
  if (found != parent.items.end()) return *found;
  const Value::Kind kind = parent.key.empty() && part == "stage" ? Value::Kind::list : Value::Kind::table;
  return parent.items.emplace_back(Value{.kind = kind, .key = part, .origin = origin});
}

Value& value_at(Value& document, const std::string& dotted_key, const Origin& origin) {
  if (dotted_key.empty()) throw InputError(text("{}: the key is missing", origin.label));
  Value* target = &document;
  std::istringstream parts(dotted_key);
  for (std::string part; std::getline(parts, part, '.');) target = &descend(*target, part, origin);
  return *target;
}

}  // namespace

Value parse_document(std::string_view toml, const Origin& origin) {
  try {
    return from_toml(toml::parse(toml), "", [&](const toml::source_region& region) { return on_line(origin, region); });
  } catch (const toml::parse_error& error) {
    Value{.origin = on_line(origin, error.source())}.fail(text("this is not TOML in UTF-8: {}", error.description()));
  }
}

Value read_document(const std::filesystem::path& file) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(text("cannot read the pipeline {}: {}", file.string(), cause));
  };
  std::ifstream stream(file, std::ios::binary);
  if (!stream) refuse(std::generic_category().message(errno));
  if (is_directory(file)) refuse("it is a folder");
  if (is_regular_file(file) && file_size(file) > kLargestFile)
    refuse("it is larger than " + format_bytes(kLargestFile));
  const std::string content(std::istreambuf_iterator<char>(stream), {});
  return parse_document(content, {file.string(), file.parent_path()});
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
