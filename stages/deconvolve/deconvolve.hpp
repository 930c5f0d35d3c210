#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType deconvolve_stage();

}  // namespace refocal
