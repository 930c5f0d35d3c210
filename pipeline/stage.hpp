#pragma once

#include <string>
#include <vector>

#include "pipeline/graph_builder.hpp"
#include "pipeline/options/arrays.hpp"
#include "pipeline/options/options.hpp"

namespace refocal {

/// All that the rest of Refocal knows of a stage, or of one method of a stage that has several.
struct StageType {
  std::string type;
  std::string method;
  std::string summary;
  OptionTable options;
  /// Lines of a pipeline file, which the tests run.
  std::string example;
  void (*lower)(const Options& options, ArrayLoader& loader, GraphBuilder& builder) = nullptr;
  /// Whether the result has only values of the input, so that their unit still holds.
  bool keeps_values = false;

  /// The example as a whole [[stage]] table.
  [[nodiscard]] std::string example_table() const;
};

/// All of them, as stages/list.cpp has them.
const std::vector<StageType>& stage_types();

/// Each type once.
std::vector<std::string> stage_type_names();

}  // namespace refocal
