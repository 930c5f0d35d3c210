#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType reshape_stage();

}  // namespace refocal
