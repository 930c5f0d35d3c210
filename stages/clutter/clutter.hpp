#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

StageType clutter_stage();

}  // namespace refocal
