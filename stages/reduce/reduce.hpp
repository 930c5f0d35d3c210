#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType reduce_stage();

}  // namespace refocal
