#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType transpose_stage();

}  // namespace refocal
