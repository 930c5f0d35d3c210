#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType pad_stage();

}  // namespace refocal
