#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType median_stage();

}  // namespace refocal
