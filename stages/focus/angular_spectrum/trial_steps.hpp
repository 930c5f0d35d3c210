#pragma once

#include "stages/focus/angular_spectrum/autofocus.hpp"

namespace refocal {

/// Does what add_focus_search does, in steps that can each be cut, for a frame that does not fit on the device.
FoundFocus add_trials(Graph& graph, ArrayId spectra, std::optional<ArrayId> background, const Propagation& propagation,
                      const FocusSearch& search);

}  // namespace refocal
