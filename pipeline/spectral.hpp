#pragma once

// What stages that work on spectra share.

#include "engine/backends/fft.hpp"
#include "ops/box_axis.hpp"
#include "ops/fft/band.hpp"
#include "pipeline/stage.hpp"

namespace refocal {

/// The rows for `band` and `taper`. `fallback` says what holds without a band.
Option band_option(const char* fallback);
Option taper_option();

/// Nothing if there is no `band`.
std::optional<Band> read_band(const Options& options);

/// The option's value, which is at most `most`, or else `fallback`.
double read_taper(const Options& options, double fallback, double most);

/// Unscaled transforms of the current array, which is complex. Forwards they start with the fastest axis and backwards
/// they end with it, so that a round trip on an array too large for the device saves a pass.
void transform(GraphBuilder& builder, std::vector<std::size_t> axes, FftKind kind);

/// A chunk's part of `count` axes of a step's domain, from `first` on.
Box box_of(const Signature& signature, const Region& domain, std::size_t first, std::size_t count);

/// `count` neighbouring axes, from `first` on.
std::vector<std::size_t> axis_run(std::size_t first, std::size_t count);

Shape extents_of(const Shape& shape, const std::vector<std::size_t>& axes);

}  // namespace refocal
