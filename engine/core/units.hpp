#pragma once

#include <optional>
#include <string_view>

namespace refocal {

/// How many of `base`, which is "m", "s" or "Hz", make one `unit`. Nothing unless `unit` is that, or a multiple of it.
std::optional<double> size_in(std::string_view base, std::string_view unit);

/// Whether it is a length, a time, a frequency or a speed, and not the SI unit of that: "mm", but not "m" or "counts".
bool is_scaled_unit(std::string_view unit);

}  // namespace refocal
