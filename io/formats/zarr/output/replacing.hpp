#pragma once

#include <filesystem>

namespace refocal::zarr {

/// Throws InputError if the folder has any array, group, attribute or file that Refocal did not write.
void refuse_to_lose_others(const std::filesystem::path& store);

}  // namespace refocal::zarr
