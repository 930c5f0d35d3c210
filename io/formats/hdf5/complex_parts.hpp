#pragma once

// Complex numbers whose parts are told by their names: the members of a compound, or two datasets of a group.

#include <optional>

#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

struct PartNames {
  std::string real;
  std::string imaginary;
  /// Whether they are words that can mean nothing else. I and Q may also be an intensity and a wave number.
  bool are_unmistakable = false;
};

/// Nothing unless exactly one pair among the names is that of a real and an imaginary part.
std::optional<PartNames> find_part_names(const std::vector<std::string>& names);

/// The two datasets of real numbers and of one shape that make a group a complex array, if it has them.
std::optional<PartNames> find_parts_in_group(hid_t object);

}  // namespace refocal::hdf5
