#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType rescale_stage();

}  // namespace refocal
