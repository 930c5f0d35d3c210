#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType demean_stage();

}  // namespace refocal
