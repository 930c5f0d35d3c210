#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType map_stage();

}  // namespace refocal
