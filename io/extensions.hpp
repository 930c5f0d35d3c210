#pragma once

#include <cstdint>
#include <filesystem>

namespace refocal {

enum class OutputFormat : std::uint8_t { hdf5, png, json };

/// Throws InputError if the name ends in another format's extension, for which other programs would take the file.
void check_extension(const std::filesystem::path& file, OutputFormat format);

}  // namespace refocal
