#pragma once

#include <optional>

#include "engine/core/axis.hpp"
#include "io/address.hpp"
#include "io/codecs.hpp"

namespace refocal {

/// How a result was made.
struct Provenance {
  /// An array that an option named.
  struct Array {
    ArraySpec spec;
    std::vector<std::byte> bytes;
  };

  /// The text of a pipeline file. It names `arrays` as recorded_array_address does.
  std::string pipeline;
  std::vector<Array> arrays;
  /// As it could be typed in any folder.
  std::string input;
  /// The input, if it has attributes.
  std::optional<Address> attributes_from;
  /// Whether the values are still what the input's were, so that its units hold.
  bool keeps_values = false;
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

inline constexpr Index kMostParts = 256;

/// How users ask for the values to be stored.
struct ResultForm {
  Index parts = 1;
  std::optional<Codec> codec;
};

}  // namespace refocal
