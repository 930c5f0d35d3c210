#pragma once

#include <string>
#include <vector>

#include "engine/planning/graph.hpp"
#include "stages/options/arrays.hpp"
#include "stages/options/options.hpp"

namespace refocal {

/// A graph under construction. Each stage adds steps after the array that the one before it left.
struct Lowering {
  Graph graph;
  ArrayId current = 0;
  /// float32 or float64: what steps compute in.
  Scalar precision = Scalar::float32;
  /// What is allowed but probably not meant.
  std::vector<std::string> warnings;
  /// For the graph's inputs after the first: arrays in options, which are streamed beside it.
  std::vector<std::shared_ptr<Source>> side_inputs;

  [[nodiscard]] ArraySpec spec() const { return graph.arrays[current]; }

  template <class StepPointer>
  void apply(StepPointer step) {
    current = graph.apply(std::move(step), current);
  }

  /// Brings the current array to the working precision, and makes it complex if asked.
  void convert(bool complex = false);

  /// What a job of this graph reads.
  [[nodiscard]] std::vector<Source*> sources(Source& input) const;
};

/// All that the rest of Refocal knows of a stage, or of one method of a stage that has several.
struct StageType {
  std::string type;
  std::string method;
  std::string summary;
  OptionTable options;
  /// Lines of a pipeline file, which the tests run.
  std::string example;
  void (*lower)(const Options& options, ArrayLoader& loader, Lowering& lowering) = nullptr;

  /// The example as a whole [[stage]] table.
  [[nodiscard]] std::string example_table() const;
};

const std::vector<StageType>& stage_types();

/// Each type once.
std::vector<std::string> stage_type_names();

}  // namespace refocal
