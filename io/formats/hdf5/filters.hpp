#pragma once

#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

inline constexpr H5Z_filter_t kZstdFilter = 32015;

struct Filter {
  H5Z_filter_t id = H5Z_FILTER_NONE;
  std::string name;
  /// Its first, or 0.
  unsigned parameter = 0;
};

/// In the order in which writing applies them.
std::vector<Filter> filters_of(hid_t creation);

/// Throws InputError for one that is missing.
void check_filters(hid_t creation);

/// Lets HDF5 itself read zstd without a plugin, as it must behind a virtual dataset. `lock` calls it.
void register_zstd();

inline constexpr std::string_view kFilterAdvice =
    "install the filter's plugin, which Debian's hdf5-filter-plugin, hdf5-filter-plugin-blosc-serial, hdf5-plugin-lzf "
    "and bitshuffle or PyPI's hdf5plugin may hold, and name its folder in HDF5_PLUGIN_PATH";

/// The common filters, and whether each is available.
std::vector<std::pair<std::string, bool>> survey_filters();

}  // namespace refocal::hdf5
