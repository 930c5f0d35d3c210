#include "io/formats/zarr/output/arrays.hpp"

#include <libdeflate.h>

#include <cstring>

#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/host_copy.hpp"
#include "io/formats/zarr/array_metadata.hpp"
#include "io/formats/zarr/store.hpp"

namespace refocal::zarr {
namespace {

namespace fs = std::filesystem;

/// Overwrites what an earlier process may have left half written.
void write_file(const fs::path& path, ConstBytes content) {
  std::error_code failure;
  create_directories(path.parent_path(), failure);
  if (failure) throw RunError(text("cannot make the folder {}: {}", path.parent_path().string(), failure.message()));
  auto file = platform::File::sized(path, path.string(), 0);
  file.write(0, content.data(), std::ssize(content));
  file.close();
}

void write_metadata(const fs::path& folder, Json metadata) {
  metadata["zarr_format"] = 3;
  write_json(folder / kMetadataName, metadata);
}

Json choice(const char* name, Json configuration) {
  return {{"name", name}, {"configuration", std::move(configuration)}};
}

Json zero_of(DType dtype) {
  if (dtype.scalar == Scalar::logical) return false;
  return dtype.complex ? Json{0, 0} : Json(0);
}

/// Zarr's gzip has the header of a .gz file, where HDF5's has that of zlib.
std::size_t compress_as_gzip_file(ConstBytes from, Bytes to) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> context(
      libdeflate_alloc_compressor(kCompressionLevel), libdeflate_free_compressor);
  if (!context) throw std::bad_alloc();
  return libdeflate_gzip_compress(context.get(), from.data(), from.size(), to.data(), to.size());
}

}  // namespace

void write_json(const fs::path& file, const Json& json) {
  // A file's name need not be UTF-8.
  const std::string content = json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
  write_file(file, as_bytes(std::span(content)));
}

void write_chunk_file(const fs::path& file, ConstBytes plain, std::optional<Codec> codec) {
  if (!codec) return write_file(file, plain);
  const Buffer packed = allocate_bytes(max_compressed_bytes(std::ssize(plain)));
  const std::size_t size = codec == Codec::gzip ? compress_as_gzip_file(plain, bytes_of(packed))
                                                : compress(Codec::zstd, plain, bytes_of(packed));
  REFOCAL_CHECK(size > 0);
  write_file(file, bytes_of(packed).first(size));
}

void create_array(const fs::path& folder, const NewArray& array) {
  const DType dtype = array.spec.dtype;
  Json codecs =
      Json::array({choice("bytes", {{"endian", std::endian::native == std::endian::big ? "big" : "little"}})});
  if (array.codec == Codec::gzip) codecs.push_back(choice("gzip", {{"level", kCompressionLevel}}));
  if (array.codec == Codec::zstd) codecs.push_back(choice("zstd", {{"level", kCompressionLevel}, {"checksum", true}}));
  write_metadata(folder, {{"node_type", "array"},
                          {"shape", array.spec.shape},
                          {"data_type", dtype.name()},
                          {"chunk_grid", choice("regular", {{"chunk_shape", array.chunk}})},
                          {"chunk_key_encoding", choice("default", {{"separator", "/"}})},
                          {"fill_value", zero_of(dtype)},
                          {"codecs", codecs},
                          {"dimension_names", array.dimension_names},
                          {"attributes", array.attributes}});
}

void create_group(const fs::path& folder, const Json& attributes) {
  write_metadata(folder, {{"node_type", "group"}, {"attributes", attributes}});
}

ChunkSink::ChunkSink(const fs::path& folder) : ChunkSink(folder, describe_chunks(Node(folder))) {}

ChunkSink::ChunkSink(fs::path folder, ChunkStore store)
    : Sink(store.spec), folder_(std::move(folder)), store_(std::move(store)) {}

void ChunkSink::write(const ConstBlock& block, Executor& executor) {
  if (is_empty(block.region)) return;
  const Region chunks = tiles_under(block.region, store_.chunk);
  executor.parallel_for(element_count(shape_of(chunks)),
                        [&](Index index) { write_chunk(nth_position(chunks, index), block); });
}

void ChunkSink::write_all(ConstBytes values) {
  REFOCAL_CHECK(std::ssize(values) == spec().bytes());
  CallingThread thread;
  write({values.data(), whole(spec().shape)}, thread);
}

void ChunkSink::write_chunk(const Shape& position, const ConstBlock& block) const {
  const Region box = tile_at(position, store_.chunk);
  const Region part = intersect(box, block.region);
  REFOCAL_CHECK(part == intersect(box, whole(spec().shape)));
  const Index bytes = store_.decoders.chunk_bytes();
  const Runs runs(part, block.region, box, spec().dtype.bytes());
  // Most chunks lie in the block as they are to be stored, and are not copied.
  const bool is_in_place = part == box && runs.count() == 1;
  const Buffer gathered = is_in_place ? Buffer() : allocate_bytes(bytes);
  if (!is_in_place) {
    if (part != box) std::memset(gathered.data(), 0, bytes);
    CallingThread thread;
    host_copy(runs, block.data, gathered.data(), thread);
  }
  const ConstBytes plain(is_in_place ? block.data + runs[0].from : gathered.data(), bytes);
  const fs::path file = folder_ / store_.keys(position);
  if (store_.codecs.empty()) return write_chunk_file(file, plain, {});
  write_chunk_file(file, plain, store_.codecs.front() == "gzip" ? Codec::gzip : Codec::zstd);
}

fs::path ChunkSink::find_lost_chunk() const {
  const Shape counts = tile_counts(spec().shape, store_.chunk);
  const Index min_bytes = store_.codecs.empty() ? store_.decoders.chunk_bytes() : 1;
  for (Index number = 0, count = element_count(counts); number < count; ++number) {
    fs::path file = folder_ / store_.keys(position_of(number, counts));
    if (std::error_code failure; static_cast<Index>(file_size(file, failure)) < min_bytes || failure) return file;
  }
  return {};
}

}  // namespace refocal::zarr
