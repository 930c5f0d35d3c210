#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType backproject_stage();

}  // namespace refocal
