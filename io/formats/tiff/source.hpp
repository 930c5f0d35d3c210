#pragma once

#include "engine/runtime/endpoint.hpp"
#include "io/formats/tiff/series.hpp"

namespace refocal::tiff {

/// The stored numbers of a series without a fault. `blank` is the value of what was never written. Throws InputError if
/// pages without a directory cannot be found.
std::unique_ptr<Source> make_series_source(const Contents& contents, const Series& series, double blank);

}  // namespace refocal::tiff
