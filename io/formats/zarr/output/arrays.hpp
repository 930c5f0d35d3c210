#pragma once

// The arrays of a result. Their metadata is written before the run, and says all that a later process needs to go on.

#include "io/formats/zarr/chunk_store.hpp"
#include "io/formats/zarr/json.hpp"

namespace refocal::zarr {

struct NewArray {
  ArraySpec spec;
  Shape chunk;
  std::vector<std::string> dimension_names;
  Json attributes;
  std::optional<Codec> codec;
};

/// These make a folder with its zarr.json. They throw RunError.
void create_array(const std::filesystem::path& folder, const NewArray& array);
void create_group(const std::filesystem::path& folder, const Json& attributes);

/// These make the file's folder too, and overwrite it. They throw RunError.
void write_json(const std::filesystem::path& file, const Json& json);
void write_chunk_file(const std::filesystem::path& file, ConstBytes plain, std::optional<Codec> codec);

/// Writes a file for each chunk, on all threads. A block must consist of whole chunks, as far as the array goes.
class ChunkSink final : public Sink {
 public:
  /// For an array that create_array has made.
  explicit ChunkSink(const std::filesystem::path& folder);

  void write(const ConstBlock& block, Executor& executor) override;
  [[nodiscard]] bool is_concurrent() const override { return true; }

  /// Writes a small array on the calling thread.
  void write_all(ConstBytes values);

  /// A chunk's file that is missing or cut short, or else an empty path. Other programs would read a missing one as
  /// zeros.
  [[nodiscard]] std::filesystem::path find_lost_chunk() const;

 private:
  ChunkSink(std::filesystem::path folder, ChunkStore store);

  void write_chunk(const Shape& position, const ConstBlock& block) const;

  std::filesystem::path folder_;
  ChunkStore store_;
};

}  // namespace refocal::zarr
