#pragma once

#include "ops/fft/band.hpp"
#include "pipeline/options/options.hpp"

namespace refocal {

/// The row for `band`. `more` goes on with its help, and says what holds without a band.
Option band_option(const char* more);
Option taper_option();

/// Nothing if there is no `band`.
std::optional<Band> read_band(const Options& options);

/// The value of `taper`, which is at most `max`, or else `fallback`.
double read_taper(const Options& options, double fallback, double max);

}  // namespace refocal
