#include "pipeline/options/references.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"

namespace refocal {
namespace {

/// "scan.h5:/rate" and "rate.npy" are references, but "633nm" and "1.5e6" are slips that deserve their own message.
bool is_reference(const Value& value) {
  if (value.kind != Value::Kind::text) return false;
  const std::size_t dot = value.text.rfind('.');
  return value.text.find(':') != std::string::npos ||
         (dot != std::string::npos && is_identifier(value.text.substr(dot + 1)));
}

bool has_reference(const Value& value) {
  return is_reference(value) || std::ranges::any_of(value.items, has_reference);
}

void visit_numbers(Value& value, const std::vector<Option>& keys, const ReferenceVisitor& visit) {
  if (is_reference(value)) return visit(value, Referent::numbers);
  for (Value& item : value.items) {
    const auto key = std::ranges::find(keys, item.key, &Option::name);
    if (value.kind == Value::Kind::table && key != keys.end()) {
      for_each_reference(*key, item, visit);
    } else {
      visit_numbers(item, {}, visit);
    }
  }
}

void visit_array(Value& value, const std::vector<Option>& keys, const ReferenceVisitor& visit) {
  if (value.kind != Value::Kind::text) return visit_numbers(value, keys, visit);
  if (!value.is("auto")) visit(value, Referent::array);
}

}  // namespace

void for_each_reference(const Option& option, Value& value, const ReferenceVisitor& visit) {
  using enum Option::Kind;
  switch (option.kind) {
    case path: return visit(value, Referent::path);
    case array: return visit_array(value, option.keys, visit);
    case arrays:
      for (Value& entry : value.items) visit_array(entry, option.keys, visit);
      return;
    case flag:
    case choice:
    case size:
    case word:
    case selection:
    case expression:
    case stages: return;
    default: return visit_numbers(value, option.keys, visit);
  }
}

bool refers_to_numbers(const Option& option, const Value& value) {
  // Most values have no reference at all, and are spared the copy.
  if (!has_reference(value)) return false;
  Value copy = value;
  bool found = false;
  for_each_reference(option, copy, [&](Value&, Referent referent) { found = found || referent == Referent::numbers; });
  return found;
}

bool names_file(const Value& reference) {
  std::error_code ignored;
  return exists(platform::named_in(reference.origin.folder, reference.text), ignored);
}

std::pair<std::string, std::string> split_reading(const Value& reference) {
  const std::size_t dot = reference.text.find('.');
  if (dot == std::string::npos) return {};
  const std::pair names{reference.text.substr(0, dot), reference.text.substr(dot + 1)};
  const bool is_reading = is_identifier(names.first) && is_identifier(names.second) && !names_file(reference);
  return is_reading ? names : std::pair<std::string, std::string>{};
}

}  // namespace refocal
