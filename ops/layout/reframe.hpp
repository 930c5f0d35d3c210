#pragma once

#include "ops/layout/windowing.hpp"

namespace refocal {

/// Pads or crops an array of a working type or of 64-bit integers. Each window has one tap, and its offset is where the
/// result starts in the input.
std::shared_ptr<const Step> make_reframe(std::string name, Windowing windowing);

}  // namespace refocal
