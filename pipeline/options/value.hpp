#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/array_spec.hpp"

namespace refocal {

/// Where the user wrote a value.
struct Origin {
  /// For messages: "pipeline.toml:12", "--streams".
  std::string label;
  /// Relative paths start here.
  std::filesystem::path folder;
  /// Whether the user sees arrays with the fastest axis first, as in MATLAB.
  bool column_major = false;

  /// For messages: a shape and a position, as that user sees them.
  [[nodiscard]] std::string show(Shape shape) const;
  [[nodiscard]] std::string show_position(const Shape& position) const;
};

/// An option as it was written, before any check.
struct Value {
  enum class Kind : std::uint8_t { flag, number, text, list, table };

  Kind kind = Kind::table;
  bool flag = false;
  double number = 0;
  std::string text;
  /// A list's items, or a table's entries.
  std::vector<Value> items;
  /// Its key in the table that holds it. A list's items have the list's.
  std::string key;
  Origin origin;

  static Value of(bool flag) { return {.kind = Kind::flag, .flag = flag}; }
  static Value of(double number) { return {.kind = Kind::number, .number = number}; }
  static Value of(const char* text) { return {.kind = Kind::text, .text = text}; }
  static Value list_of(std::initializer_list<double> numbers);

  [[nodiscard]] bool is(std::string_view word) const { return kind == Kind::text && text == word; }

  /// A table's entry, or null.
  [[nodiscard]] const Value* find(std::string_view name) const;

  /// Adds an entry to a table, in place of any with the same key.
  void put(Value entry);

  /// For messages and help: as it would be typed, but with tables and all but short lists of numbers only named.
  [[nodiscard]] std::string describe() const;

  /// `message`, after where the value was written.
  [[nodiscard]] std::string located(std::string_view message) const;

  /// These throw InputError. The second says: "KEY must be WANTED, not VALUE".
  [[noreturn]] void fail(std::string_view message) const;
  [[noreturn]] void refuse(std::string_view wanted) const;
};

}  // namespace refocal
