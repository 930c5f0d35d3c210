#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType fft_stage();

}  // namespace refocal
