#pragma once

// netCDF's dimensions, which are HDF5's dimension scales.

#include "io/formats/hdf5/links.hpp"

namespace refocal::hdf5 {

/// What netCDF puts before the name of a variable that is not the coordinates of the dimension with its name.
inline constexpr std::string_view kNonCoordinatePrefix = "_nc4_non_coord_";

/// The dataset of the netCDF variable with this path. In any other case that is the path itself.
std::string variable_path(hid_t file, const std::string& path);

bool is_scale(hid_t dataset);

/// Empty if it has none. Throws InputError.
Handle open_first_scale(hid_t dataset, std::size_t rank, std::size_t dimension);

/// An unlimited dimension is as long as the longest dataset that has it. This finds each one's length once.
class DimensionLengths {
 public:
  /// One for each axis, or none if they are the dataset's own.
  Shape beyond(hid_t dataset);

 private:
  Index length_of(hid_t scale);

  std::map<std::optional<ObjectId>, Index> lengths_;
};

}  // namespace refocal::hdf5
