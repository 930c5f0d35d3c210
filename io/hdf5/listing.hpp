#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/catalogue.hpp"

namespace refocal::hdf5 {

/// The attribute that marks a dataset, and its file, as written by Refocal.
inline constexpr const char* kVersionAttribute = "refocal_version";
/// The attribute that marks a dataset as one that Refocal wrote beside a result: "axis" or "reading".
inline constexpr const char* kRoleAttribute = "refocal_role";

/// Every dataset and every broken link under `root`, which may be a dataset itself. Throws InputError.
std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file, const std::string& root = "/");

}  // namespace refocal::hdf5
