#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType select_stage();

}  // namespace refocal
