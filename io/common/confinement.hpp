#pragma once

// A file from elsewhere could name any other that the user may read, and so copy it into a result.

#include <filesystem>
#include <string_view>
#include <vector>

namespace refocal {

/// The folders that a variable of the environment lists, as PATH does.
std::vector<std::filesystem::path> folders_in_variable(const char* name);

/// Throws InputError unless `named`, to which the metadata of `holder` leads, lies within the holder's folder, one of
/// `asked`, or one of REFOCAL_TRUSTED_FOLDERS. `role` is what the message calls it.
void check_confined(const std::filesystem::path& named, const std::filesystem::path& holder, std::string_view role,
                    std::vector<std::filesystem::path> asked = {});

}  // namespace refocal
