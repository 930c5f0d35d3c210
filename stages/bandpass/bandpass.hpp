#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType bandpass_stage();

}  // namespace refocal
