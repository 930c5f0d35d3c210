#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType cast_stage();

/// The words for a type to cast to: every Scalar but logical, in order.
std::vector<std::string> cast_type_names();

/// Whether values beyond the result's range get a warning, or are what the stage was asked to clip.
enum class Saturation : std::uint8_t { reported, intended };

/// Reads the current array as `input`, which may only differ from it in what its bits mean.
void cast(GraphBuilder& builder, const ArraySpec& input, Scalar to, Saturation saturation);

}  // namespace refocal
