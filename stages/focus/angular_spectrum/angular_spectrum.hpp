#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType angular_spectrum_stage();

}  // namespace refocal
