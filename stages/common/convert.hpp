#pragma once

#include "engine/planning/step.hpp"

namespace refocal {

/// From any stored type to a working one. A real array may become complex, but not the other way.
std::shared_ptr<const Step> make_convert(const ArraySpec& input, DType result);

}  // namespace refocal
