#pragma once

// What a result holds, in any format.

#include <optional>

#include "engine/core/axis.hpp"
#include "io/common/address.hpp"
#include "io/common/codecs.hpp"

namespace refocal {

/// How much of the main input an output still is. It decides which of the input's attributes hold.
enum class Likeness : std::uint8_t {
  none,
  /// Its samples are some of the input's, in any order and type.
  same_quantity,
  same_array,
};

/// An array that a run streams into its result.
struct OutputArray {
  ArraySpec spec;
  /// Empty, or one for each axis of the array.
  std::vector<Axis> axes;
  /// Users find the array under this name. The main output need not have one.
  std::string name;
  Likeness likeness = Likeness::none;
};

/// How a result was made.
struct Provenance {
  /// A further input, or an array that an option named.
  struct Array {
    ArraySpec spec;
    std::vector<std::byte> bytes;
    std::vector<Axis> axes;
  };

  /// The text of a pipeline file. It names `arrays` as OutputFormat::recorded_array does.
  std::string pipeline;
  std::vector<Array> arrays;
  /// The main input's file name without its folder, its dataset and its selection.
  std::string input;
  /// The main input, if it has attributes.
  std::optional<Address> attributes_from;
  /// A digest, by which `--resume` knows a run that has finished.
  std::string run;
};

/// All that a result holds but the outputs' values.
struct ResultContent {
  /// The main output comes first.
  std::vector<OutputArray> outputs;
  /// A run overwrites their values.
  std::vector<Reading> readings;
  Provenance provenance;

  /// The size of all outputs together.
  [[nodiscard]] Index bytes() const {
    Index total = 0;
    for (const OutputArray& output : outputs) total += output.spec.bytes();
    return total;
  }
};

inline ArraySpec spec_of(const Reading& reading) { return {reading.shape, {Scalar::float64}}; }

inline constexpr Index kMaxParts = 256;

/// How users ask for the values to be stored.
struct ResultForm {
  Index parts = 1;
  std::optional<Codec> codec;
};

/// What is to be written, where and how.
struct ResultOrder {
  Address address;
  ResultContent content;
  ResultForm form;
};

}  // namespace refocal
