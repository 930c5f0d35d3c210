#pragma once

#include <string>
#include <vector>

#include "stages/graph_builder.hpp"
#include "stages/options/arrays.hpp"
#include "stages/options/options.hpp"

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

const std::vector<StageType>& stage_types();

/// Each type once.
std::vector<std::string> stage_type_names();

}  // namespace refocal
