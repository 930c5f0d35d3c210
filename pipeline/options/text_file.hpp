#pragma once

#include <filesystem>
#include <string>

namespace refocal {

/// Reads a file that a person wrote. `role` is what messages call it. Throws InputError.
std::string read_text_file(const std::filesystem::path& file, std::string_view role);

}  // namespace refocal
