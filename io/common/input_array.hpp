#pragma once

#include "engine/core/axis.hpp"
#include "engine/runtime/endpoint.hpp"
#include "io/common/catalogue.hpp"
#include "io/common/frame_files.hpp"
#include "io/common/missing_parts.hpp"

namespace refocal {

/// An array in a file, open for reading.
struct Input {
  std::unique_ptr<Source> source;
  /// It names the dataset, where the format has names.
  Address address;
  /// There is one for each axis of the array.
  std::vector<Axis> axes;
  /// Every file that it draws on, also through links and as virtual or external storage, but for `frames`.
  std::vector<std::filesystem::path> files;
  /// Those of them to which a writer may add while they are read.
  std::vector<std::filesystem::path> growing_files;
  /// What a user should know of how it is read.
  std::vector<std::string> warnings;
  /// Whether a TIFF file's calibration has changed the stored numbers.
  bool is_calibrated = false;
  /// The source gives fill values there, so they must be left out or refused.
  std::vector<MissingPart> missing;
  /// Set for a folder or a pattern.
  std::shared_ptr<const FrameFiles> frames;
};

/// The warning for one of Input::growing_files.
inline std::string still_being_written(const std::filesystem::path& file) {
  return file.string() + " is still being written, or its writer has died; this reads what it holds so far";
}

}  // namespace refocal
