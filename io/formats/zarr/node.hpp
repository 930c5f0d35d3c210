#pragma once

#include "io/formats/zarr/json.hpp"

namespace refocal::zarr {

/// The attribute in which an array or a group that Refocal wrote says what it is.
inline constexpr const char* kOwnAttribute = "refocal";

/// An array or a group.
struct Node {
  std::filesystem::path folder;
  /// The content of zarr.json or .zarray, without the attributes.
  Json metadata;
  Json attributes;
  bool is_array = false;
  bool is_format_2 = false;

  /// Throws InputError if the metadata is missing or damaged.
  explicit Node(std::filesystem::path place);

  /// The names of a group's arrays and groups, sorted.
  [[nodiscard]] std::vector<std::string> children() const;

  /// OME-Zarr's description of the image that a group holds at one or more resolutions, or null.
  [[nodiscard]] const Json& multiscale() const;

  /// The paths of that image's arrays, from the finest, or that of a result's values. They start at the group.
  /// Throws InputError for one that leads outside it unasked.
  [[nodiscard]] std::vector<std::string> levels() const;

  /// There is one for each of an array's axes, which may be empty, or there is none.
  [[nodiscard]] std::vector<std::string> dimension_names() const;
};

}  // namespace refocal::zarr
