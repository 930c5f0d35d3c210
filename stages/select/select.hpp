#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType select_stage();

}  // namespace refocal
