#pragma once

#include <span>
#include <vector>

#include "stages/focus/stolt/remap_kernel.hpp"

namespace refocal::stolt {

/// Returns layers that delay every wave as these do, to a millionth. Their number grows only as the logarithm of the
/// range of speeds, so that the phase of all that lies above a layer does not cost a term for each. No layer has a
/// slowness below `min_slowness`, and no wave a horizontal one above it.
std::vector<UpperLayer> equivalent_layers(std::span<const UpperLayer> layers, double min_slowness);

}  // namespace refocal::stolt
