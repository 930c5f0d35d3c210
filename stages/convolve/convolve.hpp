#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType convolve_stage();

}  // namespace refocal
