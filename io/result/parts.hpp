#pragma once

#include "io/result/values.hpp"

namespace refocal {

/// Dense files in the folder `places.aside`, which are written at once. The caller moves that folder beside the output.
std::unique_ptr<Values> make_parts(const ArraySpec& spec, const Deal& deal, Values::Places places);

/// Removes the files that make_parts would name, and then the folder if nothing else is in it.
void remove_parts(const std::filesystem::path& folder) noexcept;

}  // namespace refocal
