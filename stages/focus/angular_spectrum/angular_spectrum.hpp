#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType angular_spectrum_stage();

}  // namespace refocal
