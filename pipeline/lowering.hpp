#pragma once

#include <string>
#include <vector>

#include "engine/graph/graph.hpp"
#include "engine/runtime/endpoint.hpp"
#include "pipeline/variable.hpp"

namespace refocal {

struct Endless;

/// A stage or a further input, as `plan` shows it.
struct StageSummary {
  /// Its name, or else its place, as in "stage.2".
  std::string label;
  /// Empty for an input.
  std::string type;
  /// The labels of the inputs and stages that it reads.
  std::vector<std::string> reads;
  ArraySpec spec;
  bool is_output = false;
  /// How many bodies it lies in.
  Index depth = 0;
};

/// Some axes of a stage's input, and what the stage took them for. Reports have them as "ROLE_axes".
struct AxisRole {
  std::string role;
  Shape axes;
};

/// A pipeline's steps for one kind of input, and what their arrays mean.
struct Lowering {
  struct Output {
    /// Its stage's. It may be empty for the main result.
    std::string name;
    ArraySpec spec;
    std::vector<Axis> axes;
    /// Whether its stage has `output = true`, as all but the last must.
    bool is_stored_by_name = false;
    /// Whether the stages that lead to it only move the main input's values, so that their units still hold.
    bool keeps_values = false;
  };

  /// Its inputs are the main input and then `side_inputs`. Its outputs are `outputs` and then `readings`.
  Graph graph;
  /// The further inputs, and the arrays in options that are streamed beside them.
  std::vector<std::shared_ptr<Source>> side_inputs;
  /// The main result comes first.
  std::vector<Output> outputs;
  /// No two have the same name.
  std::vector<ReadingArray> readings;
  std::vector<StageSummary> stages;
  std::vector<AxisRole> axis_roles;
  /// What is allowed but probably not meant.
  std::vector<std::string> warnings;
  /// float32 or float64: what the last stage computes in.
  Scalar precision = Scalar::float32;
  /// The setting of `precision` that gives the same steps, unless only "auto" does.
  std::optional<Scalar> uniform_precision;
  /// Null unless the main input is a stream.
  std::shared_ptr<const Endless> endless;

  [[nodiscard]] const Output& result() const { return outputs.front(); }
  [[nodiscard]] const ArraySpec& input() const { return graph.arrays[graph.inputs.front()]; }

  /// What a job of this graph reads.
  [[nodiscard]] std::vector<Source*> sources(Source& main) const {
    std::vector<Source*> all{&main};
    for (const auto& source : side_inputs) all.push_back(source.get());
    return all;
  }
};

}  // namespace refocal
