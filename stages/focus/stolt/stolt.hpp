#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType stolt_stage();

}  // namespace refocal
