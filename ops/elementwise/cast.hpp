#pragma once

#include "engine/graph/graph.hpp"

namespace refocal {

/// Whether values beyond the result's range get a warning, or are what the stage was asked to clip.
enum class Saturation : std::uint8_t { reported, intended };

/// Adds the steps that round an array to any type. They take its bits for the type `from`, which is of the same size.
ArrayId add_cast(Graph& graph, ArrayId array, Scalar from, Scalar to, Saturation saturation);

}  // namespace refocal
