#pragma once

#include "stages/focus/angular_spectrum/focus_search.hpp"

namespace refocal {

/// The results of a search, as arrays of float64.
struct FoundFocus {
  /// Each frame's best distance.
  ArrayId distances = 0;
  /// The scan's scores and distances have the shape (frames..., trial of the scan).
  ArrayId scores = 0;
  ArrayId score_distances = 0;
};

/// Adds a search on spectra (..., ky, kx), from which the `background` has been subtracted if there is one.
FoundFocus add_focus_search(Graph& graph, ArrayId spectra, std::optional<ArrayId> background,
                            const Propagation& propagation, const FocusSearch& search);

}  // namespace refocal
