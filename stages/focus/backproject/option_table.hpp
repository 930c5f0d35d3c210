#pragma once

#include "pipeline/options/options.hpp"

namespace refocal::backproject {

OptionTable option_table();

}  // namespace refocal::backproject
