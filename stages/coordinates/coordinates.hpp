#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType coordinates_stage();

}  // namespace refocal
