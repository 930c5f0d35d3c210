#pragma once

#include "pipeline/options/options.hpp"

namespace refocal {

Option fft_window_option();

/// The weights of the periodic window that the value names, as scipy.signal.get_window gives them.
std::vector<double> periodic_window(const Value& value, Index count);

}  // namespace refocal
