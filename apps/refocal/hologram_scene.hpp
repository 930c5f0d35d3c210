#pragma once

#include "engine/runtime/endpoint.hpp"

namespace refocal::app {

/// Writes noisy complex holograms of a turning spoke target, as data/hologram.toml expects them.
void simulate_holograms(Sink& sink);

/// What the sink must hold.
ArraySpec hologram_spec();

}  // namespace refocal::app
