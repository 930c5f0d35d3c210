#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType unwrap_stage();

}  // namespace refocal
