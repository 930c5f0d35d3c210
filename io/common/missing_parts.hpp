#pragma once

#include <optional>
#include <string>

#include "engine/core/slice.hpp"
#include "io/sources/stripes.hpp"

namespace refocal {

/// A part of an array that cannot be read, such as the frames that an aborted scan never wrote.
struct MissingPart {
  /// Nothing if it lies beyond the array's end, so that only the whole array lacks it.
  std::optional<Hyperslab> place;
  std::string cause;
};

/// The cause of the first part that the slices meet, or of the first of all if there are no slices. It tells of a
/// selection that would do, where that is simple.
std::optional<std::string> find_missing(const std::vector<MissingPart>& parts, const std::vector<Slice>& slices);

}  // namespace refocal
