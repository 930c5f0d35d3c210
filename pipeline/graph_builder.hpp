#pragma once

#include <string>
#include <vector>

#include "pipeline/options/arrays.hpp"
#include "pipeline/scope.hpp"

namespace refocal {

/// Whether a stage takes a strong signal off a faint one, which lays bare the errors of the stages before it.
enum class Cancellation : std::uint8_t {
  none,
  /// A filter may, so earlier stages must not round to half precision.
  possible,
  /// That is its purpose, so earlier stages must also be linear in their samples.
  deep
};

/// A graph under construction, to which each stage adds its steps.
class GraphBuilder {
 public:
  /// Without a precision, it follows the types that the stages meet. The loader must outlive this.
  GraphBuilder(std::optional<Scalar> asked, ArrayLoader& arrays)
      : loader(arrays), precision(asked.value_or(Scalar::float32)), is_precision_automatic_(!asked) {}

  Graph graph;
  ArrayLoader& loader;
  /// float32 or float64: what the present stage computes in.
  Scalar precision;
  /// What is allowed but probably not meant.
  std::vector<std::string> warnings;
  /// For the graph's inputs after the first.
  std::vector<std::shared_ptr<Source>> side_inputs;
  std::vector<ReadingArray> readings;
  /// Those of the last stage that has any.
  std::vector<AxisRole> axis_roles;
  Scope scope;
  std::vector<StageSummary> stages;
  /// The stage that is being lowered comes last, after those whose body it is in.
  std::vector<Scope::Entry> open_stages;
  /// The most that any stage which may run after the present one does.
  Cancellation later_cancellation = Cancellation::none;
  /// Null unless the main input is a stream. Stages use it through pipeline/endless_axis.hpp.
  std::shared_ptr<Endless> endless;

  /// The first array of the graph.
  ArrayId add_main_input(const ArraySpec& spec);
  ArrayId add_side_input(std::shared_ptr<Source> source);
  /// Adds a side input in single or double precision. A complex element takes two values.
  ArrayId add_constant(const ArraySpec& spec, std::vector<double> values);
  /// Makes an array the graph's next output. Returns the array that is stored, which may be a copy or a conversion.
  ArrayId add_output(ArrayId array);

  /// An automatic precision becomes double if the main input is float64, or if single would round this array.
  void choose_precision_for(ArrayId array);
  /// The setting that gives the same steps, unless only "auto" does.
  [[nodiscard]] std::optional<Scalar> uniform_precision() const;
  /// Whether the present stage may round samples to half precision, if its own error is of that size anyway.
  [[nodiscard]] bool allows_half() const { return is_precision_automatic_ && later_cancellation == Cancellation::none; }

  [[nodiscard]] ArraySpec spec(ArrayId array) const { return graph.arrays[array]; }

  /// Adds a step that has one output, and returns that.
  ArrayId apply(std::shared_ptr<const Step> step, std::vector<ArrayId> inputs);

  /// The array in a working type. These conversions add a step only if it has another type.
  ArrayId converted(ArrayId array, DType dtype);
  /// The array in the working precision.
  ArrayId to_working(ArrayId array) { return converted(array, {precision, spec(array).dtype.complex}); }
  /// The array as complex numbers in the working precision.
  ArrayId to_complex(ArrayId array) { return converted(array, {precision, true}); }
  /// For a stage that only moves values: as to_working, but an array that keeps_integers stays as it is.
  ArrayId without_rounding(ArrayId array);
  /// Whether it has 64-bit integers, which no working type holds, and no precision was asked for.
  [[nodiscard]] bool keeps_integers(ArrayId array) const;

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
