#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

/// The keys that every stage has beside its options: `name`, `input` and `output`.
const OptionTable& graph_keys();

/// By a [[stage]] table's `type` and `method`. Throws InputError.
const StageType& stage_type_of(const Value& table);

/// What to add to the message about a key that a stage lacks, if another of its methods has it. Otherwise empty.
std::string other_methods_with(const StageType& stage, const std::function<bool(const Option&)>& is_the_key);

/// One [[stage]] table, checked as far as it can be without an input.
struct StageCall {
  const StageType* type = nullptr;
  Options options;
  /// The values of graph_keys().
  Options wiring;
};

/// Reads a list of [[stage]] tables, and checks those in their bodies too. Throws InputError.
std::vector<StageCall> read_stages(const Value& tables);

}  // namespace refocal
