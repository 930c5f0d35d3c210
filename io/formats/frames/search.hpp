#pragma once

#include <functional>

#include "io/common/frame_files.hpp"

namespace refocal {

/// Whether it is a folder, or a pattern that is no file's own name.
bool names_many_files(const std::filesystem::path& path);

using IsReadable = std::function<bool(const std::filesystem::path&)>;

/// The files of a folder or a pattern in natural order, without hidden files and side files. Of several kinds it takes
/// the one that has by far the most files, and warns of other readable ones. Throws InputError if there is none.
FileListing find_frames(const std::filesystem::path& path, const IsReadable& is_readable,
                        std::vector<std::string>& warnings);

}  // namespace refocal
