#pragma once

#include <array>

#include "io/common/codecs.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

inline constexpr H5Z_filter_t kLz4Filter = 32004;
inline constexpr H5Z_filter_t kBitshuffleFilter = 32008;
inline constexpr H5Z_filter_t kZstdFilter = 32015;

struct Filter {
  H5Z_filter_t id = H5Z_FILTER_NONE;
  std::string name;
  /// Its first ones. Those that it lacks are 0.
  std::array<unsigned, 5> parameters{};
};

/// In the order in which writing applies them.
std::vector<Filter> filters_of(hid_t creation);

/// Throws InputError for one that is missing.
void check_filters(hid_t creation);

/// Whether it is a compression that `undo_compression` knows.
bool is_own_compression(const Filter& filter);

/// Whether `from` was intact, and filled `to` exactly. Any thread may call it without the lock.
[[nodiscard]] bool undo_compression(const Filter& filter, ConstBytes from, Bytes to);

/// Lets HDF5 itself undo those, LZF and Blosc without a plugin, where it reads the values. `lock` calls it.
void register_filters();

inline constexpr std::string_view kFilterAdvice =
    "install the filter's plugin, which Debian's hdf5-filter-plugin or PyPI's hdf5plugin may hold, and name its folder "
    "in HDF5_PLUGIN_PATH, or save the data again with gzip";

/// The common filters, and whether each is available.
std::vector<std::pair<std::string, bool>> survey_filters();

}  // namespace refocal::hdf5
