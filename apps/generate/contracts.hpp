#pragma once

// What the writers of all fronts ask of the stages' contracts.

#include "pipeline/stage.hpp"

namespace refocal::generate {

/// A type of stage, which a front has one function and one method for.
struct Callable {
  std::string name;
  std::string summary;
  /// One contract, or one for each method. They have the defaults of a function, not of a pipeline.
  std::vector<StageType> contracts;
  /// The options that a call may give without their names. For a type that has methods, that is `method`.
  OptionTable leading;

  [[nodiscard]] bool has_methods() const { return !contracts.front().method.empty(); }
  /// Whether its function takes a formula first, and the formula's variables under names of the user's choice.
  [[nodiscard]] bool takes_formula() const {
    return !leading.empty() && leading.front().kind == Option::Kind::expression;
  }
};

/// In the order of the list of stages.
std::vector<Callable> callables();

/// Throws if a contract names an option or a stage that does not exist, or lacks a part.
void check_contracts();

/// The [[stage]] table of a contract's example.
Value example_of(const StageType& stage);

/// Null if the table has no such option.
const Option* find_option(const OptionTable& options, std::string_view name);

/// The row for an entry of a table that `option` holds.
Option inner_option(const Option& option, const Value& entry);

/// The row for any entry of a [[stage]] table.
Option option_for(const Value& table, const Value& entry);

/// The entries of a [[stage]] table as a call gives them: first those that need no name, and then the rest.
struct CallArguments {
  std::vector<Value> leading;
  std::vector<Value> named;
};

CallArguments arguments_of(const Value& table);

}  // namespace refocal::generate
