#pragma once

#include "io/output_target.hpp"
#include "io/result/values.hpp"

namespace refocal {

/// Dense files in the folder `places.aside`, which are written at once. The caller moves that folder beside the output.
std::unique_ptr<Values> make_parts(const ArraySpec& spec, const BlockCyclic& distribution, Values::Places places);

/// The folder of parts behind the result that is about to be replaced, if it was made for this name and the run reads
/// none of it. Otherwise empty.
std::filesystem::path parts_to_replace(const OutputTarget& target, const std::filesystem::path& new_parts);

/// Before the result that names them is published. They get the access of the file that it replaces.
void move_parts(const std::filesystem::path& from, const std::filesystem::path& to, const OutputTarget& target);

/// Removes the files that make_parts would name, and then the folder if nothing else is in it.
void remove_parts(const std::filesystem::path& folder) noexcept;

}  // namespace refocal
