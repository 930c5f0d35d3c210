#pragma once

#include "io/formats/hdf5/output/result_layout.hpp"
#include "io/formats/hdf5/output/values.hpp"

namespace refocal::hdf5 {

/// Deals the values out among the parts in `folder`, which are written at once. The caller makes and opens them.
std::unique_ptr<Values> make_part_values(const ArraySpec& spec, InParts storage, std::filesystem::path folder);

}  // namespace refocal::hdf5
