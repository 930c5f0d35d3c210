#include "io/formats/hdf5/filters.hpp"

#include <zstd.h>

#include <array>

#include "engine/core/text.hpp"
#include "io/common/codecs.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadFilters = "read a dataset's filters";

/// Returns the new size, or 0 for a failure.
std::size_t decode_zstd(unsigned flags, std::size_t /*count*/, const unsigned* /*parameters*/, std::size_t bytes,
                        std::size_t* capacity, void** data) {
  constexpr std::size_t kLargestChunk = 4 * kGiB;
  const std::size_t size = ZSTD_getFrameContentSize(*data, bytes);
  if ((flags & H5Z_FLAG_REVERSE) == 0 || size > kLargestChunk) return 0;
  std::unique_ptr<void, herr_t (*)(void*)> decoded(H5allocate_memory(size, false), H5free_memory);
  if (!decoded ||
      !decompress(Codec::zstd, {static_cast<std::byte*>(*data), bytes}, {static_cast<std::byte*>(decoded.get()), size}))
    return 0;
  decoded.reset(std::exchange(*data, decoded.release()));
  return *capacity = size;
}

}  // namespace

std::vector<Filter> filters_of(hid_t creation) {
  std::vector<Filter> filters(check(H5Pget_nfilters(creation), kReadFilters));
  for (unsigned index = 0; index < filters.size(); ++index) {
    Filter& filter = filters[index];
    std::array<char, 64> name{};
    std::size_t parameters = 1;
    filter.id = check(
        H5Pget_filter2(creation, index, nullptr, &parameters, &filter.parameter, name.size() - 1, name.data(), nullptr),
        kReadFilters);
    // Plugins follow their name with an address on the web.
    const std::string_view full = name.data();
    filter.name = full.empty() ? "unnamed" : full.substr(0, full.find(';'));
  }
  return filters;
}

void check_filters(hid_t creation) {
  for (const Filter& filter : filters_of(creation)) {
    if (H5Zfilter_avail(filter.id) > 0) continue;
    throw InputError(text("it needs the HDF5 filter {} ({}); {}", filter.id, filter.name, kFilterAdvice));
  }
}

void register_zstd() {
  const H5Z_class2_t zstd{H5Z_CLASS_T_VERS, kZstdFilter, 1, 1, "zstd", nullptr, nullptr, decode_zstd};
  REFOCAL_CHECK(H5Zregister(&zstd) >= 0);
}

std::vector<std::pair<std::string, bool>> survey_filters() {
  const std::vector<Filter> common{
      {H5Z_FILTER_DEFLATE, "gzip"}, {H5Z_FILTER_SZIP, "szip"}, {32000, "lzf"}, {32001, "blosc"}, {32004, "lz4"},
      {32008, "bitshuffle"},        {kZstdFilter, "zstd"}};
  const auto held = lock();
  std::vector<std::pair<std::string, bool>> found;
  for (const Filter& filter : common) found.emplace_back(filter.name, H5Zfilter_avail(filter.id) > 0);
  return found;
}

}  // namespace refocal::hdf5
