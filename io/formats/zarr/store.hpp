#pragma once

#include <filesystem>
#include <string_view>

namespace refocal::zarr {

/// The file that makes a folder an array or a group of Zarr 3.
inline constexpr const char* kMetadataName = "zarr.json";

/// Whether it is a folder with the metadata of an array or a group, in Zarr 2 or 3.
bool has_metadata(const std::filesystem::path& folder);

/// Whether it is such a folder, or one whose name says that it should be. Neither is a folder of frames.
bool is_store(const std::filesystem::path& path);

/// Whether a name with slashes leads only downwards, on any system.
bool stays_inside(std::string_view name);

}  // namespace refocal::zarr
