#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/common/catalogue.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// The attribute that marks a dataset, and its file, as written by Refocal.
inline constexpr const char* kVersionAttribute = "refocal_version";
/// The attribute that marks a dataset as one that Refocal wrote beside a main output, such as "axis".
inline constexpr const char* kRoleAttribute = "refocal_role";
/// The attribute of a main output that has a second name in its group. It holds that name.
inline constexpr const char* kAliasAttribute = "refocal_alias";

/// Whether the dataset, under this name, is something that Refocal wrote beside a main output. Hold the lock.
bool accompanies_result(hid_t dataset, const std::string& name);

/// Whether it only serves the file's format: a netCDF dimension without coordinates, or a hidden group of MATLAB's.
bool is_bookkeeping(const DatasetInfo& listed);

/// Every dataset and every broken link under `root`, which may be a dataset itself. Throws InputError.
std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file, const std::string& root = "/");

}  // namespace refocal::hdf5
