#include "pipeline/options/scalars.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"

namespace refocal {

bool as_flag(const Value& value) {
  if (value.kind != Value::Kind::flag) value.refuse("true or false");
  return value.flag;
}

double as_finite(const Value& value) {
  if (value.kind != Value::Kind::number || !std::isfinite(value.number)) value.refuse("a finite number");
  return value.number;
}

double as_positive(const Value& value) {
  if (value.kind != Value::Kind::number || !std::isfinite(value.number) || value.number <= 0) {
    value.refuse("a positive number");
  }
  return value.number;
}

Index as_integer(const Value& value, Index least, Index most) {
  const double number = value.number;
  const bool within = number >= static_cast<double>(least) && number <= static_cast<double>(most);
  if (value.kind != Value::Kind::number || !within || number != std::floor(number)) {
    value.refuse(text("a whole number from {} to {}", least, most));
  }
  return static_cast<Index>(number);
}

Index as_bytes(const Value& value) {
  static const std::map<std::string, double> units{{"", 1},         {"b", 1},       {"kb", 1e3},     {"mb", 1e6},
                                                   {"gb", 1e9},     {"tb", 1e12},   {"kib", 0x1p10}, {"mib", 0x1p20},
                                                   {"gib", 0x1p30}, {"tib", 0x1p40}};
  double bytes = value.number;
  if (value.kind == Value::Kind::text) {
    const char* const end = value.text.data() + value.text.size();
    std::string unit = lower_case({std::from_chars(value.text.data(), end, bytes).ptr, end});
    std::erase(unit, ' ');
    // Word processors put a no-break space before a unit.
    if (constexpr std::string_view kNoBreak = "\u00a0"; unit.starts_with(kNoBreak)) unit.erase(0, kNoBreak.size());
    bytes *= units.contains(unit) ? units.at(unit) : 0;
  }
  if (std::isnan(bytes) || bytes < 1 || bytes > 0x1p56) value.refuse(R"(a size such as "16MiB" or "1.5GB")");
  return static_cast<Index>(std::ceil(bytes));
}

const std::string& as_text(const Value& value) {
  if (value.kind != Value::Kind::text) value.refuse("text in quotes");
  return value.text;
}

const std::vector<Value>& as_named(const Value& value) {
  if (value.kind != Value::Kind::table) value.refuse("a table of names and their values");
  for (const Value& entry : value.items) {
    if (!is_identifier(entry.key)) {
      entry.fail(text(R"("{}" in {} must be a letter and then letters, digits or underscores)", entry.key, value.key));
    }
  }
  return value.items;
}

std::filesystem::path as_path(const Value& value) {
  if (value.kind != Value::Kind::text || value.text.empty()) value.refuse("a path in quotes");
  return platform::named_in(value.origin.folder, value.text);
}

std::size_t as_choice(const Value& value, const std::vector<std::string>& words) {
  const auto found = std::ranges::find_if(words, [&](const std::string& word) { return value.is(word); });
  if (found == words.end()) value.refuse(list_choices(words));
  return found - words.begin();
}

std::vector<Value> as_items(const Value& value) {
  return value.kind == Value::Kind::list ? value.items : std::vector{value};
}

std::pair<double, double> as_interval(const Value& value) {
  if (value.kind != Value::Kind::list || value.items.size() != 2) value.refuse("a list of two numbers");
  return {as_finite(value.items[0]), as_finite(value.items[1])};
}

std::vector<Value> as_per_axis(const Value& value, std::size_t count) {
  std::vector<Value> items = as_items(value);
  if (items.size() == 1) items.resize(count, Value(items[0]));
  if (items.size() != count) value.refuse(text("one number, or one for each of {} axes", count));
  return items;
}

std::vector<std::size_t> as_axes(const Value& value, std::size_t rank) {
  const auto count = static_cast<Index>(rank);
  std::vector<std::size_t> axes;
  for (const Value& item : as_items(value)) {
    const Index number = as_integer(item, -kMaxAxes, kMaxAxes - 1);
    if (count == 0) throw TooFewAxes(item.located(text("{} names an axis, but the input is one number", value.key)));
    if (number < -count || number >= count) {
      throw TooFewAxes(
          item.located(text("{} must be a whole number from {} to {}, not {}", value.key, -count, count - 1, number)));
    }
    const std::size_t axis = floor_mod(number, count);
    if (std::ranges::count(axes, axis) > 0) item.fail(text("{} names one axis twice", value.key));
    axes.push_back(axis);
  }
  return axes;
}

void require_axes(const Value& value, std::string_view what, std::size_t count, const ArraySpec& input) {
  if (input.rank() >= count) return;
  throw TooFewAxes(
      value.located(text("{} needs at least {}, but its input has only {} ({})", what,
                         counted(static_cast<Index>(count), "axis", "axes"), input.rank(), input.describe())));
}

std::string list_choices(const std::vector<std::string>& words) {
  std::string listed;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) listed += i + 1 == words.size() ? " or " : ", ";
    listed += text("\"{}\"", words[i]);
  }
  return listed;
}

}  // namespace refocal
