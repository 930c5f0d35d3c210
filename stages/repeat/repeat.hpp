#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType repeat_stage();

}  // namespace refocal
