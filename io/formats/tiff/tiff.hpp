#pragma once

#include "io/common/input_array.hpp"

namespace refocal::tiff {

/// Opens the series that the address names by its number, or else the only one that is no thumbnail, mask or level of a
/// pyramid. It is (..., y, x, sample), with the axes that its metadata gives to the pages. A file that `is_frame` of a
/// folder is read without the others of its set. Throws InputError.
Input open_input(const Address& address, bool is_frame);

/// The file's series, or the one that the address names. An only series is called /data. Throws InputError.
Catalogue list_series(const Address& address);

}  // namespace refocal::tiff
