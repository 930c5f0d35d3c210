#pragma once

#include <cstdint>
#include <filesystem>

namespace refocal {

enum class FileKind : std::uint8_t { hdf5, png, json, npy, tiff, zarr };

/// Whether the name ends as files of that kind do, in any case.
bool has_extension_of(const std::filesystem::path& file, FileKind kind);

/// Throws InputError if the name ends in another format's extension, for which other programs would take the file.
void check_extension(const std::filesystem::path& file, FileKind kind);

}  // namespace refocal
