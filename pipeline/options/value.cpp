#include "pipeline/options/value.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {

std::string Origin::show(Shape shape) const {
  if (column_major) {
    std::ranges::reverse(shape);
    shape.resize(std::max<std::size_t>(shape.size(), 2), 1);
  }
  return format_shape(shape);
}

std::string Origin::show_position(const Shape& position) const {
  if (!column_major) return format_position(position);
  std::vector<std::string> subscripts;
  for (const Index index : position) subscripts.insert(subscripts.begin(), std::to_string(index + 1));
  return refocal::text("({})", subscripts.empty() ? "1" : join(subscripts));
}

Value Value::list_of(std::initializer_list<double> numbers) {
  Value list{.kind = Kind::list};
  for (const double number : numbers) list.items.push_back(of(number));
  return list;
}

const Value* Value::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Value::key);
  return kind != Kind::table || found == items.end() ? nullptr : &*found;
}

void Value::put(Value entry) {
  REFOCAL_CHECK(kind == Kind::table);
  std::erase_if(items, [&](const Value& other) { return other.key == entry.key; });
  items.push_back(std::move(entry));
}

std::string Value::describe() const {
  switch (kind) {
    case Kind::flag: return flag ? "true" : "false";
    case Kind::number: return refocal::text("{}", number);
    case Kind::text: return refocal::text("\"{}\"", text);
    case Kind::list: {
      std::vector<std::string> numbers;
      for (const Value& item : items) {
        if (item.kind == Kind::number && items.size() <= 3) numbers.push_back(item.describe());
      }
      // MATLAB's lists may have been reversed.
      return !origin.column_major && numbers.size() == items.size() ? refocal::text("[{}]", join(numbers))
                                                                    : refocal::text("a list of {}", items.size());
    }
    case Kind::table: break;
  }
  return "a table";
}

std::string Value::located(std::string_view message) const {
  return origin.label.empty() ? std::string(message) : refocal::text("{}: {}", origin.label, message);
}

void Value::fail(std::string_view message) const { throw InputError(located(message)); }

void Value::refuse(std::string_view wanted) const {
  fail(refocal::text("{} must be {}, not {}", key, wanted, describe()));
}

}  // namespace refocal
