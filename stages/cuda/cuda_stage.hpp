#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType cuda_stage();

}  // namespace refocal
