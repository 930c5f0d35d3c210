#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType repeat_stage();

}  // namespace refocal
