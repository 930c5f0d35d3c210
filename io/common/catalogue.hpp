#pragma once

// What a file of any format holds, and which of it is meant.

#include <limits>
#include <optional>
#include <vector>

#include "engine/core/array_spec.hpp"
#include "io/common/address.hpp"

namespace refocal {

/// How much something holds that is no array of numbers, as far as that is known.
struct Footprint {
  Shape shape;
  double bytes = std::numeric_limits<double>::infinity();
};

struct DatasetInfo {
  std::string name;
  /// Nothing unless it holds numbers.
  std::optional<ArraySpec> spec;
  /// How numbers are stored; or else what it holds, or why it cannot be opened.
  std::string remark;
  /// Set for records, MATLAB's cells and the like, which may hold the data although they cannot be read. Not set for
  /// text.
  std::optional<Footprint> unreadable;
  bool written_by_refocal = false;
  bool is_broken = false;
  bool is_scale = false;
  bool accompanies_result = false;
};

using Catalogue = std::vector<DatasetInfo>;

/// /data, or else the only numeric dataset that is not a minor one, unless something unreadable may be the data.
/// Throws InputError with the candidates.
std::string obvious_dataset(const std::filesystem::path& file, const Catalogue& all);

/// Throws InputError: why the dataset, or something above it, is of no use, or else what the file has instead.
[[noreturn]] void refuse_dataset(const Address& address, const Catalogue& all);

}  // namespace refocal
