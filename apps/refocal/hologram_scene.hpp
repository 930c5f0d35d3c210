#pragma once

#include "engine/core/axis.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal::app {

/// Writes noisy complex holograms of a turning spoke target, as data/hologram.toml expects them.
void simulate_holograms(Sink& sink);

/// What the sink must hold.
ArraySpec hologram_spec();

/// Where the camera's pixels lie.
std::vector<Axis> hologram_axes();

}  // namespace refocal::app
