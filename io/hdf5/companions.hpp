#pragma once

#include "engine/core/axis.hpp"
#include "io/hdf5/writer.hpp"

namespace refocal::hdf5 {

/// Adds the known axes, as dimension scales, and the readings to a result's group. Returns where each reading lies.
Shape add_companions(const Writer& writer, const std::string& result, const std::vector<Axis>& axes,
                     const std::vector<Reading>& readings);

}  // namespace refocal::hdf5
