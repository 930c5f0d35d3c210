#include "io/formats/hdf5/filters.hpp"

#include <zstd.h>

#include <algorithm>

#include "engine/core/text.hpp"
#include "io/common/bitshuffle.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadFilters = "read a dataset's filters";

/// Its parameters are two of its version, the element's size, the block's length and the compression.
std::optional<Bitshuffle> bitshuffle_settings(const Filter& filter) {
  using enum Bitshuffle::Compression;
  const auto with = [&](Bitshuffle::Compression compression) {
    return Bitshuffle{filter.parameters[2], filter.parameters[3], compression};
  };
  switch (filter.parameters[4]) {
    case 0: return with(none);
    case 2: return with(lz4);
    case 3: return with(zstd);
    default: return std::nullopt;
  }
}

std::size_t decoded_size(const Filter& filter, ConstBytes stored) {
  if (filter.id == kZstdFilter) return ZSTD_getFrameContentSize(stored.data(), stored.size());
  const bool is_only_shuffled = filter.id == kBitshuffleFilter && filter.parameters[4] == 0;
  return is_only_shuffled ? stored.size() : stated_size(stored).value_or(0);
}

/// Returns the new size, or 0 for a failure.
template <H5Z_filter_t kId>
std::size_t decode_for_hdf5(unsigned flags, std::size_t count, const unsigned* parameters, std::size_t bytes,
                            std::size_t* capacity, void** data) try {
  constexpr std::size_t kLargestChunk = 4 * kGiB;
  Filter filter{kId};
  std::copy_n(parameters, std::min(count, filter.parameters.size()), filter.parameters.begin());
  const ConstBytes stored(static_cast<std::byte*>(*data), bytes);
  const std::size_t size = decoded_size(filter, stored);
  if ((flags & H5Z_FLAG_REVERSE) == 0 || size == 0 || size > kLargestChunk) return 0;
  std::unique_ptr<void, herr_t (*)(void*)> decoded(H5allocate_memory(size, false), H5free_memory);
  if (!decoded || !undo_compression(filter, stored, {static_cast<std::byte*>(decoded.get()), size})) return 0;
  decoded.reset(std::exchange(*data, decoded.release()));
  return *capacity = size;
} catch (const std::bad_alloc&) {
  return 0;
}

template <H5Z_filter_t kId>
void register_filter(const char* name) {
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, kId, 1, 1, name, nullptr, nullptr, decode_for_hdf5<kId>};
  REFOCAL_CHECK(H5Zregister(&filter) >= 0);
}

}  // namespace

std::vector<Filter> filters_of(hid_t creation) {
  std::vector<Filter> filters(check(H5Pget_nfilters(creation), kReadFilters));
  for (unsigned index = 0; index < filters.size(); ++index) {
    Filter& filter = filters[index];
    std::array<char, 64> name{};
    std::size_t parameters = filter.parameters.size();
    filter.id = check(H5Pget_filter2(creation, index, nullptr, &parameters, filter.parameters.data(), name.size() - 1,
                                     name.data(), nullptr),
                      kReadFilters);
    // Plugins follow their name with an address on the web.
    const std::string_view full = name.data();
    filter.name = full.empty() ? "unnamed" : full.substr(0, full.find(';'));
  }
  return filters;
}

void check_filters(hid_t creation) {
  for (const Filter& filter : filters_of(creation)) {
    if (filter.id == kBitshuffleFilter && !bitshuffle_settings(filter))
      throw InputError(text("its filter bitshuffle has the unknown compression {}", filter.parameters[4]));
    if (H5Zfilter_avail(filter.id) > 0) continue;
    throw InputError(text("it needs the HDF5 filter {} ({}); {}", filter.id, filter.name, kFilterAdvice));
  }
}

bool is_own_compression(const Filter& filter) {
  return filter.id == H5Z_FILTER_DEFLATE || filter.id == kZstdFilter || filter.id == kLz4Filter ||
         filter.id == kBitshuffleFilter;
}

bool undo_compression(const Filter& filter, ConstBytes from, Bytes to) {
  if (filter.id == kLz4Filter) return decode_lz4_blocks(from, to);
  if (filter.id != kBitshuffleFilter) return decompress(filter.id == kZstdFilter ? Codec::zstd : Codec::gzip, from, to);
  const std::optional<Bitshuffle> settings = bitshuffle_settings(filter);
  return settings && decode_bitshuffle(*settings, from, to);
}

void register_filters() {
  register_filter<kZstdFilter>("zstd");
  register_filter<kLz4Filter>("lz4");
  register_filter<kBitshuffleFilter>("bitshuffle");
}

std::vector<std::pair<std::string, bool>> survey_filters() {
  const std::vector<Filter> common{
      {H5Z_FILTER_DEFLATE, "gzip"}, {H5Z_FILTER_SZIP, "szip"},         {32000, "lzf"},       {32001, "blosc"},
      {kLz4Filter, "lz4"},          {kBitshuffleFilter, "bitshuffle"}, {kZstdFilter, "zstd"}};
  const auto held = lock();
  std::vector<std::pair<std::string, bool>> found;
  for (const Filter& filter : common) found.emplace_back(filter.name, H5Zfilter_avail(filter.id) > 0);
  return found;
}

}  // namespace refocal::hdf5
