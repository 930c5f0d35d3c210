#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType resample_stage();

}  // namespace refocal
