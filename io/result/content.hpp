#pragma once

#include <optional>

#include "engine/core/axis.hpp"
#include "io/address.hpp"
#include "io/codecs.hpp"

namespace refocal {

/// How much of its input a result still is. It decides which of the input's attributes hold.
enum class Likeness : std::uint8_t {
  none,
  /// Its samples are some of the input's, in any order and type.
  same_quantity,
  same_array,
};

/// How a result was made.
struct Provenance {
  /// An array that an option named.
  struct Array {
    ArraySpec spec;
    std::vector<std::byte> bytes;
  };

  /// The text of a pipeline file. It names `arrays` as recorded_array_name does.
  std::string pipeline;
  std::vector<Array> arrays;
  /// The file's name without its folder, the dataset and the selection.
  std::string input;
  /// The input, if it has attributes.
  std::optional<Address> attributes_from;
  Likeness likeness = Likeness::none;
  /// A digest, by which `--resume` knows a run that has finished.
  std::string run;
};

/// All that a result's file holds but the values.
struct ResultContent {
  ArraySpec spec;
  /// Empty, or one for each of the result's.
  std::vector<Axis> axes;
  std::vector<Reading> readings;
  Provenance provenance;
};

inline constexpr Index kMaxParts = 256;

/// How users ask for the values to be stored.
struct ResultForm {
  Index parts = 1;
  std::optional<Codec> codec;
};

}  // namespace refocal
