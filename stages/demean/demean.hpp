#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType demean_stage();

}  // namespace refocal
