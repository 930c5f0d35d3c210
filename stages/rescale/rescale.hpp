#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType rescale_stage();

}  // namespace refocal
