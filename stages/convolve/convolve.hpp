#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType convolve_stage();

}  // namespace refocal
