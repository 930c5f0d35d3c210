#pragma once

#include "engine/core/boundary.hpp"
#include "engine/graph/graph.hpp"
#include "ops/fft/band.hpp"
#include "ops/fft/carrier.hpp"

namespace refocal {

struct BandFilter {
  /// A frequency for each axis, which may not be known until the run.
  struct Carrier {
    ArrayId array = 0;
    CarrierAxes axes{};
  };

  /// One to three, ascending.
  std::vector<std::size_t> axes;
  /// Of distances from the carrier, or else from 0, in cycles a sample.
  Band band;
  Boundary boundary = Boundary::circular;
  /// Doubles the last axis's positive frequencies, and drops its negative ones.
  bool analytic = false;
  std::optional<Carrier> carrier;
};

/// Adds the steps that filter a complex array.
ArrayId add_band_filter(Graph& graph, ArrayId array, const BandFilter& filter);

}  // namespace refocal
