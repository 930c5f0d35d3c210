#include "pipeline/options/options.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "pipeline/options/help.hpp"
#include "pipeline/options/references.hpp"

namespace refocal {
namespace {

void check(const Option& option, const Value& value) {
  if (value.is("auto") && option.fallback && option.fallback->is("auto")) return;
  // Numbers that lie elsewhere are checked once they have been read.
  if (option.kind != Option::Kind::arrays && option.kind != Option::Kind::numbers && refers_to_numbers(option, value))
    return;
  switch (option.kind) {
    case Option::Kind::flag: as_flag(value); break;
    case Option::Kind::choice: as_choice(value, option.words); break;
    case Option::Kind::number: as_finite(value); break;
    case Option::Kind::positive: as_positive(value); break;
    case Option::Kind::count: as_integer(value, 1, option.max); break;
    case Option::Kind::size: as_bytes(value); break;
    case Option::Kind::path: as_path(value); break;
    case Option::Kind::per_axis: std::ranges::for_each(as_items(value), as_positive); break;
    case Option::Kind::signed_per_axis: std::ranges::for_each(as_items(value), as_finite); break;
    case Option::Kind::interval: as_interval(value); break;
    case Option::Kind::reach:
      for (const Value& item : as_items(value)) as_integer(item, 0, option.max);
      break;
    case Option::Kind::arrays:
    case Option::Kind::numbers: as_named(value); break;
    case Option::Kind::word:
    case Option::Kind::selection:
    case Option::Kind::expression: as_text(value); break;
    case Option::Kind::axes:
    case Option::Kind::index_ranges:
    case Option::Kind::margins:
    case Option::Kind::array:
    case Option::Kind::stages:
    case Option::Kind::custom: break;
  }
}

}  // namespace

std::optional<Value> Option::default_value() const {
  return kind == Kind::choice && !required ? Value::of(words.front().c_str()) : fallback;
}

std::string advice_on_key(std::string_view key, std::initializer_list<const OptionTable*> tables) {
  std::vector<std::string> names;
  for (const OptionTable* table : tables) std::ranges::transform(*table, std::back_inserter(names), &Option::name);
  const std::optional<std::string> near = nearest(key, names);
  return near ? text(R"(did you mean "{}"?)", *near) : "it takes " + join(names);
}

Options::Options(Value written, const OptionTable& table, std::string_view owner)
    : values_(std::move(written)), table_(&table) {
  if (values_.kind != Value::Kind::table) values_.refuse("a table");
  for (const Value& value : values_.items) {
    if (std::ranges::count(table, value.key, &Option::name) == 0) {
      value.fail(text(R"({} has no option "{}"; {})", owner, value.key, advice_on_key(value.key, {&table})));
    }
  }
  for (const Option& option : table) {
    if (const Value* const value = values_.find(option.name)) {
      check(option, *value);
    } else if (option.required) {
      values_.fail(
          text("{} needs {}: {}", owner, option.name, plain_help(option.help.substr(0, option.help.find(". ")))));
    } else if (std::optional<Value> fallback = option.default_value()) {
      fallback->key = option.name;
      fallback->origin = values_.origin;
      for (Value& item : fallback->items) {
        item.key = option.name;
        item.origin = values_.origin;
      }
      values_.put(std::move(*fallback));
    }
  }
}

Options Options::resolved(const std::function<void(const Option&, Value&)>& change) const {
  Options changed = *this;
  for (Value& value : changed.values_.items) {
    change(row(value.key), value);
    check(row(value.key), value);
  }
  return changed;
}

const Value* Options::find(std::string_view name) const {
  const Option& option = row(name);
  const Value* const value = values_.find(name);
  return value != nullptr && value->is("auto") && option.fallback && option.fallback->is("auto") ? nullptr : value;
}

const Value& Options::operator[](std::string_view name) const {
  const Value* const value = values_.find(name);
  REFOCAL_CHECK(value != nullptr);
  return *value;
}

const Option& Options::row(std::string_view name) const {
  const auto found = std::ranges::find(*table_, name, &Option::name);
  REFOCAL_CHECK(found != table_->end());
  return *found;
}

}  // namespace refocal
