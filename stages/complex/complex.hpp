#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType complex_stage();

}  // namespace refocal
