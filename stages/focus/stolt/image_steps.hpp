#pragma once

#include "pipeline/graph_builder.hpp"
#include "stages/focus/stolt/slabs.hpp"

namespace refocal::stolt {

/// Adds the steps from traces of a working type to the image that the slabs make up.
ArrayId add_image(ArrayId traces, std::span<const Slab> slabs, GraphBuilder& builder);

}  // namespace refocal::stolt
