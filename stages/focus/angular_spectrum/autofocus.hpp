#pragma once

#include "stages/focus/angular_spectrum/focus_search.hpp"

namespace refocal {

/// Arrays of float64.
struct FoundFocus {
  /// Each frame's best.
  ArrayId distances = 0;
  /// (frames..., trial of the scan).
  ArrayId scores = 0;
  ArrayId score_distances = 0;
};

/// Searches spectra (..., ky, kx), which lack the `background` if there is one.
FoundFocus add_focus_search(Graph& graph, ArrayId spectra, std::optional<ArrayId> background,
                            const Propagation& propagation, const FocusSearch& search);

}  // namespace refocal
