#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType cuda_stage();

}  // namespace refocal
