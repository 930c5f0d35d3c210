#pragma once

// The folder of parts beside a result, which is published and replaced together with it.

#include "io/output/format.hpp"

namespace refocal {

/// The folder of parts behind the result that is about to be replaced, if it was made for this name and the run reads
/// none of it. Otherwise the path is empty.
std::filesystem::path parts_to_replace(const ShareFormat& format, const OutputTarget& target,
                                       const std::filesystem::path& new_parts);

/// Call this before the result that names the parts is published. They get the access of the file that it replaces.
void move_parts(const std::filesystem::path& from, const std::filesystem::path& to, const OutputTarget& target);

/// Removes the files that are named as parts are, and then the folder if nothing else is in it.
void remove_parts(const ShareFormat& format, const std::filesystem::path& folder);

}  // namespace refocal
