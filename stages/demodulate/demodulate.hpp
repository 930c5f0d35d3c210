#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType demodulate_stage();

}  // namespace refocal
