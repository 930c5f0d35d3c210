#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType demodulate_stage();

}  // namespace refocal
