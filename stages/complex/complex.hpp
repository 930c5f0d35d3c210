#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType complex_stage();

}  // namespace refocal
