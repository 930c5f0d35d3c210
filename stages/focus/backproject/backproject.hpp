#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType backproject_stage();

}  // namespace refocal
