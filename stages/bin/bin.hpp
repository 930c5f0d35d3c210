#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType bin_stage();

}  // namespace refocal
