#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType bandpass_stage();

}  // namespace refocal
