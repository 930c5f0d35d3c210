#include "io/formats/zarr/array_metadata.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/text.hpp"
#include "io/formats/zarr/byte_codecs.hpp"
#include "io/formats/zarr/filters.hpp"

namespace refocal::zarr {
namespace {

const Json& type_of(const Node& array) { return member(array.metadata, array.is_format_2 ? "dtype" : "data_type"); }

/// Zarr 3 writes a codec or a grid as a name and a configuration, or as the name alone.
std::string name_of(const Json& choice) { return text_in(choice.is_string() ? choice : member(choice, "name")); }
const Json& configuration_of(const Json& choice) { return member(choice, "configuration"); }

void add_numcodec(const std::string& name, const Json& configuration, ArraySpec& chunk, DecoderChain& chain) {
  if (try_add_byte_codec(name, configuration, chain) || try_add_filter(name, configuration, chunk, chain)) return;
  throw InputError(
      text("it needs the codec {}, which Refocal lacks; it reads blosc, zstd, gzip, zlib and lz4", excerpt(name)));
}

Shape reversed_axes(std::size_t rank) {
  Shape order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  return order;
}

Shape chunk_shape_in(const Json& object, std::string_view key, std::size_t rank) {
  Shape chunk = integers_in(object, key, 1);
  if (chunk.size() != rank) refuse_member(object, key);
  return chunk;
}

char separator_in(const Json& object, std::string_view key, char usual) {
  const Json& given = member(object, key);
  if (given.is_null()) return usual;
  if (given != "." && given != "/") refuse_member(object, key);
  return text_in(given).front();
}

void describe_format_2(const Json& metadata, std::endian order, ChunkStore& store) {
  store.chunk = chunk_shape_in(metadata, "chunks", store.spec.rank());
  store.keys = {false, separator_in(metadata, "dimension_separator", '.')};
  ArraySpec chunk{store.chunk, store.spec.dtype};
  store.decoders = DecoderChain(chunk.bytes());
  if (member(metadata, "order") == "F") {
    add_transposition(reversed_axes(chunk.rank()), chunk, store.decoders);
  } else if (member(metadata, "order") != "C") {
    refuse_member(metadata, "order");
  }
  add_byte_order(order, chunk, store.decoders);
  const auto add = [&](const Json& codec) {
    add_numcodec(store.codecs.emplace_back(text_in(member(codec, "id"))), codec, chunk, store.decoders);
  };
  for (const Json& filter : member(metadata, "filters")) add(filter);
  if (const Json& compressor = member(metadata, "compressor"); !compressor.is_null()) add(compressor);
}

/// Reads Zarr 3's lists of codecs. Those of shards hold further lists.
class CodecReader {
 public:
  explicit CodecReader(ChunkStore& store) : store_(store) {}

  DecoderChain read_chain(const Json& object, std::string_view key, ArraySpec chunk) {
    const Json& codecs = member(object, key);
    if (!codecs.is_array() || codecs.empty()) refuse_member(object, key);
    DecoderChain chain(chunk.bytes());
    for (const Json& codec : codecs) add(codec, chunk, chain);
    return chain;
  }

  Sharding read_sharding(const Json& configuration, const ArraySpec& shard) {
    constexpr Index kMaxInnerChunks = Index{1} << 24;
    const ArraySpec inner{chunk_shape_in(configuration, "chunk_shape", shard.rank()), shard.dtype};
    if (!std::ranges::equal(shard.shape, inner.shape, [](Index outer, Index part) { return outer % part == 0; }))
      throw InputError(text("its shards of {} are no multiple of its chunks", format_shape(shard.shape)));
    const Shape counts = tile_counts(shard.shape, inner.shape);
    if (element_count(counts) > kMaxInnerChunks)
      throw InputError(text("a shard has {} chunks, and may have {}", element_count(counts), kMaxInnerChunks));
    const Json& location = member(configuration, "index_location");
    if (!location.is_null() && location != "start" && location != "end") refuse_member(configuration, "index_location");
    // The index must have a fixed size.
    for (const Json& codec : member(configuration, "index_codecs")) {
      if (const std::string name = name_of(codec); name != "bytes" && name != "crc32c" && name != "transpose")
        refuse_member(configuration, "index_codecs");
    }
    ArraySpec index{counts, {Scalar::uint64}};
    index.shape.push_back(2);
    note("shards");
    return {counts, inner, read_chain(configuration, "codecs", inner), read_chain(configuration, "index_codecs", index),
            location == "start"};
  }

 private:
  void note(const std::string& name) {
    if (std::ranges::count(store_.codecs, name) == 0) store_.codecs.push_back(name);
  }

  void add(const Json& codec, ArraySpec& chunk, DecoderChain& chain) {
    constexpr std::string_view kFromNumcodecs = "numcodecs.";
    std::string name = name_of(codec);
    if (name.starts_with(kFromNumcodecs)) name.erase(0, kFromNumcodecs.size());
    const Json& configuration = configuration_of(codec);
    if (name == "bytes") {
      const Json& order = member(configuration, "endian");
      if (!order.is_null() && order != "little" && order != "big") refuse_member(configuration, "endian");
      add_byte_order(order == "big" ? std::endian::big : std::endian::little, chunk, chain);
    } else if (name == "transpose") {
      add_transposition(integers_in(configuration, "order", 0), chunk, chain);
    } else if (name == "sharding_indexed") {
      if (chunk.dtype != store_.spec.dtype || chunk.bytes() != chain.max_stored_bytes())
        throw InputError("it has a codec before its shards that changes their type or size");
      add_whole_shards(read_sharding(configuration, chunk), store_.fill, chain);
    } else {
      add_numcodec(name, configuration, chunk, chain);
      note(name);
    }
  }

  ChunkStore& store_;
};

void describe_format_3(const Json& metadata, ChunkStore& store) {
  const Json& grid = member(metadata, "chunk_grid");
  if (name_of(grid).empty()) refuse_member(metadata, "chunk_grid");
  if (name_of(grid) != "regular")
    throw InputError(text("its grid of chunks is {}, and Refocal reads regular ones", excerpt(name_of(grid))));
  store.chunk = chunk_shape_in(configuration_of(grid), "chunk_shape", store.spec.rank());
  const Json& keys = member(metadata, "chunk_key_encoding");
  if (name_of(keys) != "default" && name_of(keys) != "v2") refuse_member(metadata, "chunk_key_encoding");
  store.keys.has_prefix = name_of(keys) == "default";
  store.keys.separator = separator_in(configuration_of(keys), "separator", store.keys.has_prefix ? '/' : '.');
  if (const Json& transformers = member(metadata, "storage_transformers"); !transformers.empty())
    throw InputError(text("it needs storage transformers, which Refocal lacks: {}", excerpt(transformers)));

  const ArraySpec chunk{store.chunk, store.spec.dtype};
  const Json& codecs = member(metadata, "codecs");
  if (codecs.is_array() && codecs.size() == 1 && name_of(codecs[0]) == "sharding_indexed") {
    store.sharding = CodecReader(store).read_sharding(configuration_of(codecs[0]), chunk);
    require_memory(store.sharding->inner.bytes());
  } else {
    store.decoders = CodecReader(store).read_chain(metadata, "codecs", chunk);
  }
}

}  // namespace

std::string other_content(const Node& array) {
  const Json& type = type_of(array);
  const std::string name = name_of(type);
  if (type.is_null() || parse_type(name)) return {};
  if (type.is_array() || name.starts_with("struct")) return "records";
  const char kind = array.is_format_2 && name.size() > 1 ? name[1] : ' ';
  if (kind == 'S' || kind == 'U' || name == "string" || name.ends_with("utf32") || name.ends_with("bytes"))
    return "text";
  if (kind == 'M' || kind == 'm' || name.starts_with("numpy.")) return "dates or durations";
  return kind == 'O' ? "text or objects" : text("the type {}", excerpt(type));
}

ChunkStore describe_chunks(const Node& array) {
  if (const std::string other = other_content(array); !other.empty())
    throw InputError(text("it holds {}, not an array of numbers", other));
  const std::optional<StoredType> type = parse_type(name_of(type_of(array)));
  if (!type) refuse_member(array.metadata, array.is_format_2 ? "dtype" : "data_type");
  ChunkStore store{.spec = {integers_in(array.metadata, "shape", 0), type->dtype},
                   .fill = parse_fill_value(array.metadata, type->dtype)};
  element_count(store.spec.shape);  // It refuses a shape that is too large.
  array.is_format_2 ? describe_format_2(array.metadata, type->order, store) : describe_format_3(array.metadata, store);
  return store;
}

}  // namespace refocal::zarr
