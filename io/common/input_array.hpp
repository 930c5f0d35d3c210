#pragma once

#include "engine/core/axis.hpp"
#include "engine/runtime/endpoint.hpp"
#include "io/common/catalogue.hpp"

namespace refocal {

/// An array in a file, open for reading.
struct Input {
  std::unique_ptr<Source> source;
  /// It names the dataset, where the format has names.
  Address address;
  /// There is one for each axis of the array.
  std::vector<Axis> axes;
  /// Every file that it draws on, also through links and as virtual or external storage.
  std::vector<std::filesystem::path> files;
  /// What a user should know of how it is read.
  std::vector<std::string> warnings;
  /// Whether a TIFF file's calibration has changed the stored numbers.
  bool is_calibrated = false;
};

}  // namespace refocal
