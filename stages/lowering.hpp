#pragma once

#include <string>
#include <vector>

#include "engine/core/axis.hpp"
#include "engine/planning/graph.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// A longer axis has none.
inline constexpr Index kMostCoordinates = Index{1} << 24;

/// A graph under construction. Each stage adds steps after the array that the one before it left.
struct Lowering {
  /// A float64 array that is to become a Reading.
  struct FurtherResult {
    std::string name;
    std::string unit;
    ArrayId array = 0;
  };

  /// How a stage that sums over traces read its input's axes. The one after them holds the samples.
  struct TraceAxes {
    Shape batch;
    Shape summed;
  };

  Graph graph;
  ArrayId current = 0;
  /// float32 or float64: what the present stage computes in.
  Scalar precision = Scalar::float32;
  /// Whether that follows the types that the stages meet, as the user has asked for none.
  bool is_precision_automatic = false;
  /// False once an automatic precision has done what neither "single" nor "double" would.
  bool is_precision_uniform = true;
  /// The latest array of 64-bit integers that a stage has only moved.
  std::optional<ArrayId> moved_integers;
  /// Between stages, one for each axis of the current array. A stage that moves or replaces axes does the same here.
  std::vector<Axis> axes;
  /// What is allowed but probably not meant.
  std::vector<std::string> warnings;
  /// For the graph's inputs after the first: arrays in options, which are streamed beside it.
  std::vector<std::shared_ptr<Source>> side_inputs;
  /// The graph's outputs after the first.
  std::vector<FurtherResult> further_results;
  std::optional<TraceAxes> trace_axes;

  /// A graph of just this input.
  static Lowering start(const ArraySpec& input, std::optional<Scalar> precision, std::vector<Axis> axes = {});

  /// Before each stage. An automatic precision is double if the pipeline's input is float64, or if single would round
  /// what the stage is given.
  void choose_precision();

  /// After the last stage, or in place of any. Sets the graph's outputs.
  void finish();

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

  /// Adds a side input of float64, or of complex128 with two values an element.
  ArrayId add_constant(const ArraySpec& spec, std::vector<double> values);

  /// The same array in a working type.
  ArrayId converted(ArrayId array, DType dtype);

  /// A name that is taken gets a number.
  void add_further_result(const std::string& name, std::string unit, ArrayId array);

  /// Gives an axis coordinates in metres from 0, unless it has lengths that are spaced so, or is too long to
  /// list.
  void set_spacing(std::size_t axis, std::string name, double spacing);

  /// After a stage: lines `axes` up with the array's last axes, and forgets those whose length has changed.
  void conform_axes();

  /// What a job of this graph reads.
  [[nodiscard]] std::vector<Source*> sources(Source& input) const;
};

}  // namespace refocal
