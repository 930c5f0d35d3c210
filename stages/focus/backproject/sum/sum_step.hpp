#pragma once

#include "stages/focus/backproject/sum/sum_plan.hpp"

namespace refocal::backproject {

/// Upsamples the traces and sums them into images.
std::shared_ptr<const Step> make_sum(SumSpec spec, const Image& image);

}  // namespace refocal::backproject
