#pragma once

#include "stages/focus/stolt/migration.hpp"

namespace refocal::stolt {

/// How many traces of zeros keep every echo from wrapping round into the image, along an axis with this spacing.
double traces_to_pad(const Scan& scan, double spacing);

/// The same for the way through all layers but the last. It is endless unless the last is the fastest.
double traces_to_pad_above(const Medium& medium, double spacing);

/// Drops the waves that a faster layer carries well over `width` aside, if that saves padding.
Scan without_far_waves(Scan scan, double width);

/// For how long the band spreads a sample to either side, until little is left.
double ringing_time(const Band& band);

/// Ends the record once no echo can come from the image, if no trace is farther than `width` aside from any point.
Scan without_late_samples(Scan scan, double width);

}  // namespace refocal::stolt
