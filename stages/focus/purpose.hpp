#pragma once

namespace refocal {

/// What all the methods of `focus` do.
inline constexpr const char* kFocusPurpose = "Focuses holograms, or ultrasound or radar traces.";

}  // namespace refocal
