#pragma once

#include "stages/focus/stolt/migration.hpp"

namespace refocal::stolt {

/// How many traces of zeros keep every echo from wrapping round into the image, along an axis with this spacing.
double traces_to_pad(const Scan& scan, double spacing);

/// Diffraction carries a wave some Fresnel zones past its ray. Both distances are in traces.
double with_diffraction(double traces);

/// How far aside the layers above the last can carry a wave that enters it. That is endless unless it is the fastest.
double farthest_above(const Medium& medium);

/// Drops the waves that a thick, faster layer carries well over `width` aside, if that halves the padding.
Scan without_far_waves(Scan scan, double width);

/// For how long the band spreads a sample to either side, until little is left.
double ringing_time(const Band& band);

/// Ends the record once no echo can come from the image, if no trace is farther than `width` aside from any point.
Scan without_late_samples(Scan scan, double width);

}  // namespace refocal::stolt
