#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType doppler_stage();

}  // namespace refocal
