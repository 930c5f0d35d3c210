#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType cast_stage();

}  // namespace refocal
