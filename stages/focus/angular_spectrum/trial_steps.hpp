#pragma once

// Autofocus in steps that can each be cut, for a frame that does not fit on the device.

#include "engine/planning/graph.hpp"
#include "stages/focus/angular_spectrum/autofocus.hpp"

namespace refocal {

/// From spectra and, for a relative trial, each frame's distance, to the spectra there, with the FFT's 1/N in them.
std::shared_ptr<const Step> make_refocus(const ArraySpec& spectra, const Propagation& propagation,
                                         const Trial& trial = {});

/// Returns each frame's best distance.
ArrayId add_trials(Graph& graph, ArrayId spectra, const Propagation& propagation, const FocusSearch& search,
                   const std::vector<Trial>& trials);

}  // namespace refocal
