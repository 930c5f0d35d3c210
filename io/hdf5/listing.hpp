#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/array_spec.hpp"

namespace refocal::hdf5 {

/// The attribute that marks a dataset, and its file, as written by Refocal.
inline constexpr const char* kVersionAttribute = "refocal_version";
/// The attribute that marks a dataset as one that Refocal wrote beside a result: "axis" or "reading".
inline constexpr const char* kRoleAttribute = "refocal_role";

struct DatasetInfo {
  std::string name;
  /// Nothing unless it holds numbers.
  std::optional<ArraySpec> spec;
  /// How numbers are stored; or else what it holds, or why it cannot be opened.
  std::string remark;
  bool written_by_refocal = false;
  bool is_broken = false;
  bool is_scale = false;
  bool accompanies_result = false;
};

/// Every dataset and every broken link under `root`, which may be a dataset itself. Throws InputError.
std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file, const std::string& root = "/");

}  // namespace refocal::hdf5
