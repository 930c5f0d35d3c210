#pragma once

#include <functional>

#include "io/common/frame_files.hpp"

namespace refocal {

/// Whether it is a folder, or a pattern that is no file's own name.
bool names_many_files(const std::filesystem::path& path);

/// All that lies in a folder or matches a pattern, but for hidden files, in no order. Throws InputError.
FileListing list_matches(const std::filesystem::path& path);

/// The part of a path before its first pattern.
std::filesystem::path folder_above_pattern(const std::filesystem::path& path);

/// Whether its kind only goes with frames, as a log does.
bool is_side_file(const std::string& name);

using IsReadable = std::function<bool(const std::filesystem::path&)>;

/// The files of a folder or a pattern in natural order, without hidden files and side files. Of several kinds it takes
/// the one that has by far the most files, and warns of other readable ones. Throws InputError if there is none.
FileListing find_frames(const std::filesystem::path& path, const IsReadable& is_readable,
                        std::vector<std::string>& warnings);

}  // namespace refocal
