#pragma once

#include "stages/stage.hpp"

namespace refocal {

StageType map_stage();

}  // namespace refocal
