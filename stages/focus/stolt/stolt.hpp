#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType stolt_stage();

}  // namespace refocal
