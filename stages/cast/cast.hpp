#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType cast_stage();

}  // namespace refocal
