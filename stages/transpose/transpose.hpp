#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType transpose_stage();

}  // namespace refocal
