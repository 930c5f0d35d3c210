#include "io/formats/hdf5/filters.hpp"

#include <blosc.h>
#include <liblzf/lzf.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>

#include "engine/core/text.hpp"
#include "io/common/bitshuffle.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadFilters = "read a dataset's filters";
constexpr H5Z_filter_t kLzfFilter = 32000;
constexpr H5Z_filter_t kBloscFilter = 32001;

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

/// A chunk in HDF5's own memory. It has no bytes if it could not be decoded.
struct Chunk {
  std::unique_ptr<void, herr_t (*)(void*)> data{nullptr, H5free_memory};
  std::size_t bytes = 0;
};

Chunk allocate_chunk(std::size_t bytes) {
  constexpr std::size_t kLargestChunk = 4 * kGiB - 1;
  Chunk chunk;
  if (bytes > 0 && bytes <= kLargestChunk) chunk.data.reset(H5allocate_memory(bytes, false));
  if (chunk.data) chunk.bytes = bytes;
  return chunk;
}

/// LZF does not state its size. The third parameter is a guess, which is short if a checksum came first.
Chunk decode_lzf(const Filter& filter, ConstBytes stored) {
  for (std::size_t room = std::max<std::size_t>(filter.parameters[2], stored.size());; room *= 2) {
    Chunk chunk = allocate_chunk(room);
    if (!chunk.data) return chunk;
    errno = 0;
    chunk.bytes = lzf_decompress(stored.data(), static_cast<unsigned>(stored.size()), chunk.data.get(),
                                 static_cast<unsigned>(room));
    if (chunk.bytes > 0 || errno != E2BIG) return chunk;
  }
}

Chunk decode_blosc(ConstBytes stored) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(stored.data(), stored.size(), &size) != 0) return {};
  Chunk chunk = allocate_chunk(size);
  if (!chunk.data || blosc_decompress_ctx(stored.data(), chunk.data.get(), size, 1) != static_cast<int>(size))
    return {};
  return chunk;
}

std::size_t decoded_size(const Filter& filter, ConstBytes stored) {
  if (filter.id == kZstdFilter) return ZSTD_getFrameContentSize(stored.data(), stored.size());
  const bool is_only_shuffled = filter.id == kBitshuffleFilter && filter.parameters[4] == 0;
  return is_only_shuffled ? stored.size() : stated_size(stored).value_or(0);
}

Chunk decode(const Filter& filter, ConstBytes stored) {
  if (filter.id == kLzfFilter) return decode_lzf(filter, stored);
  if (filter.id == kBloscFilter) return decode_blosc(stored);
  Chunk chunk = allocate_chunk(decoded_size(filter, stored));
  const Bytes room(static_cast<std::byte*>(chunk.data.get()), chunk.bytes);
  if (!chunk.data || !undo_compression(filter, stored, room)) return {};
  return chunk;
}

/// Returns the new size, or 0 for a failure.
template <H5Z_filter_t kId>
std::size_t decode_for_hdf5(unsigned flags, std::size_t count, const unsigned* parameters, std::size_t bytes,
                            std::size_t* capacity, void** data) try {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  Filter filter{kId};
  std::copy_n(parameters, std::min(count, filter.parameters.size()), filter.parameters.begin());
  Chunk chunk = decode(filter, {static_cast<std::byte*>(*data), bytes});
  if (chunk.bytes == 0) return 0;
  chunk.data.reset(std::exchange(*data, chunk.data.release()));
  return *capacity = chunk.bytes;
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
  register_filter<kLzfFilter>("lzf");
  register_filter<kBloscFilter>("blosc");
}

std::vector<std::pair<std::string, bool>> survey_filters() {
  const std::vector<Filter> common{
      {H5Z_FILTER_DEFLATE, "gzip"}, {H5Z_FILTER_SZIP, "szip"},         {kLzfFilter, "lzf"},  {kBloscFilter, "blosc"},
      {kLz4Filter, "lz4"},          {kBitshuffleFilter, "bitshuffle"}, {kZstdFilter, "zstd"}};
  const auto held = lock();
  std::vector<std::pair<std::string, bool>> found;
  for (const Filter& filter : common) found.emplace_back(filter.name, H5Zfilter_avail(filter.id) > 0);
  return found;
}

}  // namespace refocal::hdf5
