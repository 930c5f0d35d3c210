#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType frame_stage();

}  // namespace refocal
