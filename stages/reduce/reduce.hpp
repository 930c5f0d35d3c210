#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType reduce_stage();

}  // namespace refocal
