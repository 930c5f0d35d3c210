#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/options/scalars.hpp"

namespace refocal {

/// One row of the table from which checks, defaults and help all come.
struct Option {
  enum class Kind : std::uint8_t {
    flag,
    choice,
    number,
    positive,
    count,            ///< A whole number from 1 to `max`.
    size,             ///< Of memory.
    path,             ///< Of a file or folder.
    per_axis,         ///< A positive number, or one an axis.
    signed_per_axis,  ///< Any number for each axis.
    reach,            ///< A whole number from 0 to `max`, or one an axis.
    axes,             ///< An axis's number, or a list of them.
    interval,         ///< Two numbers.
    index_ranges,     ///< A first and a last index for each axis.
    margins,          ///< A number for before and for after each axis, or fewer numbers that serve several.
    selection,        ///< Text that indexes an array.
    array,            ///< As as_array reads it.
    arrays,           ///< A table of them, under names of the user's choice.
    numbers,          ///< A table of numbers and lists, likewise.
    expression,       ///< An element-wise formula, as expression_tokens.hpp reads it.
    word,             ///< Text that is taken as it is.
    stages,           ///< A list of [[stage]] tables.
    custom,           ///< Checked where it is read.
  };

  std::string name;
  Kind kind = Kind::custom;
  /// As pipeline/options/help.hpp describes it. The words of a choice and the `fallback` are added where it is shown.
  std::string help;
  /// Takes the place of `help` in MATLAB, if it is not empty.
  std::string matlab_help;
  bool required = false;
  /// A choice defaults to its first word instead. "auto" as the default is also valid whatever the kind.
  std::optional<Value> fallback;
  /// What a call from MATLAB gives in place of the default, where that language has a custom of its own.
  std::optional<Value> matlab_fallback;
  std::vector<std::string> words;
  Index max = 0;
  /// The keys that a table in this option's place may have, so that fronts can convert their values too.
  std::vector<Option> keys;
  /// Whether it may name an earlier stage's reading, whose values are known only during the run.
  bool takes_reading = false;
  /// Whether its numbers are in the unit of the data, and not in SI units or samples.
  bool takes_any_unit = false;

  [[nodiscard]] std::optional<Value> default_value() const;
};

using OptionTable = std::vector<Option>;

/// What to tell a user who wrote a key that none of the tables has: the nearest key if one is near, and else all keys.
std::string advice_on_key(std::string_view key, std::initializer_list<const OptionTable*> tables);

/// A table of values that has passed the checks that need no input, with defaults filled in.
class Options {
 public:
  /// `owner` is what messages call the table: a stage's type, or "[engine]". The option table must outlive this.
  Options(Value written, const OptionTable& table, std::string_view owner);

  /// These options after `change` has seen each value, checked again.
  [[nodiscard]] Options resolved(const std::function<void(const Option&, Value&)>& change) const;

  /// Null if the option is left out or "auto".
  [[nodiscard]] const Value* find(std::string_view name) const;

  /// For an option that is required or has a default.
  [[nodiscard]] const Value& operator[](std::string_view name) const;

  /// For an enumeration in the order of the option's words.
  template <class Enum>
  [[nodiscard]] Enum choice(std::string_view name) const {
    return static_cast<Enum>(as_choice((*this)[name], row(name).words));
  }

  /// The table itself, for messages that concern no one option.
  [[nodiscard]] const Value& all() const { return values_; }

 private:
  [[nodiscard]] const Option& row(std::string_view name) const;

  Value values_;
  const OptionTable* table_;
};

}  // namespace refocal
