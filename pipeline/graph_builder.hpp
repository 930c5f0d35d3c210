#pragma once

#include <string>
#include <vector>

#include "pipeline/options/arrays.hpp"
#include "pipeline/scope.hpp"

namespace refocal {

struct StageType;

/// A longer axis has none.
inline constexpr Index kMaxCoordinates = Index{1} << 24;

/// A graph under construction, to which each stage adds its steps.
class GraphBuilder {
 public:
  /// Without a precision, it follows the types that the stages meet.
  explicit GraphBuilder(std::optional<Scalar> asked)
      : precision(asked.value_or(Scalar::float32)), is_precision_automatic_(!asked) {}

  Graph graph;
  ArrayId current = 0;
  /// float32 or float64: what the present stage computes in.
  Scalar precision;
  /// One for each axis of the current array. A stage that moves or replaces axes does the same here.
  std::vector<Axis> axes;
  /// What is allowed but probably not meant.
  std::vector<std::string> warnings;
  /// For the graph's inputs after the first.
  std::vector<std::shared_ptr<Source>> side_inputs;
  std::vector<ReadingArray> readings;
  std::optional<TraceAxes> trace_axes;
  Scope scope;
  std::vector<StageSummary> stages;
  /// The stage that is being lowered comes last, after those whose body it is in.
  std::vector<Scope::Entry> open_stages;

  /// The first array of the graph.
  ArrayId add_main_input(const ArraySpec& spec);
  ArrayId add_side_input(std::shared_ptr<Source> source);
  /// Adds a side input of float64, or of complex128 with two values an element.
  ArrayId add_constant(const ArraySpec& spec, std::vector<double> values);
  void add_reading(ReadingArray reading);
  /// Makes an array the graph's next output. Returns the array that is stored, which may be a copy or a conversion.
  ArrayId add_output(ArrayId array);

  /// Makes this the current array. An automatic precision becomes double if the main input is float64, or if single
  /// would round this one.
  void start_from(const Variable& input);

  Variable lower(const StageType& type, const Options& options, const Variable& input, ArrayLoader& loader);

  /// The setting that gives the same steps, unless only "auto" does.
  [[nodiscard]] std::optional<Scalar> uniform_precision() const;

  [[nodiscard]] ArraySpec spec() const { return graph.arrays[current]; }

  /// The step's first input is the current array.
  void apply(std::shared_ptr<const Step> step, const std::vector<ArrayId>& more_inputs = {});

  /// Brings the current array to the working precision, and makes it complex if asked.
  void convert(bool complex = false);

  /// The same for a stage that only moves values: 64-bit integers stay as they are, unless a precision was asked for.
  void convert_without_rounding();

  /// Whether that leaves the current array as it is, since no working type holds it.
  [[nodiscard]] bool keeps_integers() const;

  /// The same array in a working type.
  ArrayId converted(ArrayId array, DType dtype);

  /// Gives an axis coordinates in metres from 0, unless it has lengths that are spaced so, or is too long to list.
  void set_spacing(std::size_t axis, std::string name, double spacing);

  /// Lines `known` up with the array's last axes, and forgets those whose length has changed.
  [[nodiscard]] Variable with_axes(ArrayId array, std::vector<Axis> known) const;

 private:
  bool is_precision_automatic_;
  /// False once an automatic precision has done what neither "single" nor "double" would.
  bool is_precision_uniform_ = true;
  /// Arrays of 64-bit integers that a stage has only moved.
  std::vector<ArrayId> moved_integers_;
};

}  // namespace refocal
