#pragma once

#include "engine/engine.hpp"
#include "engine/runtime/read_numbers.hpp"

namespace refocal {

struct Statistics {
  /// Of the finite elements, and NaN if there is none. Complex ones are ranked by their magnitude.
  double min = 0;
  double max = 0;
  Number mean;
  Index nans = 0;
  Index infinities = 0;
};

/// Streams the source through the engine's device.
Statistics measure(Source& source, Engine& engine, EngineSettings settings, Monitor& monitor);

}  // namespace refocal
