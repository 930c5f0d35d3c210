#pragma once

// What a file says about a dataset. The command looks it up with HDF5, and a caller of the library with whatever has
// the file open, so that both give a dataset one meaning. Nothing in this folder calls HDF5.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/dtype.hpp"

namespace refocal {

/// A longer dataset is not read as metadata, and has no numbers.
inline constexpr Index kMaxMetadataNumbers = 1 << 16;

enum class MetadataPlace : std::uint8_t {
  /// An attribute of the dataset, of its group, or of its file's root.
  dataset,
  group,
  file,
  /// Another dataset in its group.
  sibling,
  /// The value of elements that were never written. It has no name.
  fill,
  /// The lengths of its dimensions, if it is shorter than an unlimited one that it shares. It has no name.
  dimensions
};

/// Holds text, real numbers or, if it is of another kind, neither.
struct Metadatum {
  /// Several strings are joined by commas.
  std::string text;
  std::vector<double> numbers;
  /// The type in which the numbers are stored.
  Scalar type = Scalar::float64;
};

struct Metadata {
  /// The dataset's name within its group.
  std::string name;
  /// Returns nothing for what is absent.
  std::function<std::optional<Metadatum>(MetadataPlace, const std::string&)> find;
  /// The same dataset in the groups that its link leads through. If none of those is an NXdata group, the groups of its
  /// other hard links follow.
  std::vector<Metadata> aliases;

  [[nodiscard]] bool has(MetadataPlace place, const std::string& key) const { return find(place, key).has_value(); }
  /// Returns an empty one for what is absent.
  [[nodiscard]] Metadatum get(MetadataPlace place, const std::string& key) const {
    return find(place, key).value_or(Metadatum{});
  }
};

}  // namespace refocal
