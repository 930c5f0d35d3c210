#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType fft_stage();

}  // namespace refocal
