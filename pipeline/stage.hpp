#pragma once

// The contract between a stage and the rest of Refocal. Checks, defaults, `refocal stages`, the functions and methods
// of Python and MATLAB, their help, and the manual's tables all come from it.

#include <map>
#include <string>
#include <vector>

#include "pipeline/graph_builder.hpp"
#include "pipeline/options/options.hpp"

namespace refocal {

/// What a stage makes of its input.
struct StageResult {
  ArrayId array = 0;
  /// These line up with the array's last axes. One whose length has changed is forgotten.
  std::vector<Axis> axes;
  /// Some of those that the stage declares. The declaration gives their units.
  std::vector<ReadingArray> readings;
};

/// Checks the options against the input, and adds the stage's steps to the graph. Throws InputError.
using LowerFunction = StageResult (*)(const Variable& input, const Options& options, GraphBuilder& builder);

/// A small array that a stage may find beside its result. A run reports it, and later stages can take it as an option.
struct ReadingType {
  std::string name;
  std::string unit;
  std::string help;
};

/// Something that a stage's steps count in a run's Diagnostics, and the warning that a count above 0 gets.
struct CounterType {
  std::string_view name;
  /// What is counted, in the singular.
  std::string unit;
  /// Its "{}" stands for the count with the unit.
  std::string warning;
};

/// It is written out for each front, and the tests run it in each.
struct StageExample {
  /// Lines of a pipeline file.
  std::string options;
  /// Of an array of random numbers that suits them.
  Shape input{10, 48, 64};
  /// Whole lines of MATLAB, where the options do not translate.
  std::string matlab;
  bool needs_gpu = false;
};

/// A stage, or one method of a stage that has several. Its texts are written as pipeline/options/help.hpp describes.
struct StageType {
  std::string type;
  std::string method;
  /// Its row in the manual's list of stages.
  std::string group;
  /// For a method: the summary of what all the type's methods do.
  std::string purpose;
  /// One short sentence.
  std::string summary;
  /// What else a user should know, in sentences.
  std::string help;
  /// Takes the place of `help` in MATLAB, if it is not empty.
  std::string matlab_help;

  /// These go on from "It takes" and "the result is". Further inputs are options of the kinds `array` and `arrays`.
  std::string input = "any array";
  std::string result = "of the input's shape";
  std::vector<ReadingType> readings;
  std::vector<CounterType> counters;

  OptionTable options;
  /// The options that a call may give without their names, in order. Required ones come first.
  std::vector<std::string> positional;
  /// The choices whose default is another word in a function than in a pipeline.
  std::map<std::string, std::string> function_defaults;

  StageExample example;
  /// The types of related stages.
  std::vector<std::string> see_also;

  LowerFunction lower = nullptr;
  /// Whether the result has only values of the input, so that their unit still holds.
  bool keeps_values = false;
  Cancellation cancels = Cancellation::none;

  /// Its method, or its type if it has none.
  [[nodiscard]] const std::string& name() const { return method.empty() ? type : method; }
  /// Sentences on the input and the result, and then the help.
  [[nodiscard]] std::string description(bool for_matlab = false) const;
  /// The example as a whole [[stage]] table.
  [[nodiscard]] std::string example_table() const;
};

/// All of them, as stages/list.cpp has them.
const std::vector<StageType>& stage_types();

/// Each type once.
std::vector<std::string> stage_type_names();

/// The name of every counter that a step may keep, in an order that all ranks share.
std::vector<std::string_view> counter_names();

/// Whether the value has the form "stage.reading", with a reading that some type of stage declares.
bool looks_like_reading(const Value& value);

}  // namespace refocal
