#pragma once

#include "engine/core/executor.hpp"
#include "stages/map/map_call.hpp"

namespace refocal::map {

/// Runs the CPU's interpreter over so many rows. It is instantiated for float and double.
template <class Real>
void interpret_on_cpu(Executor& executor, const MapCall<Real>& call, Index rows);

}  // namespace refocal::map
