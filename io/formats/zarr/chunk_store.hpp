#pragma once

#include <filesystem>
#include <optional>

#include "engine/runtime/endpoint.hpp"
#include "io/formats/zarr/shards.hpp"

namespace refocal::zarr {

/// How a chunk's position gives the name of its file.
struct ChunkKeys {
  /// Zarr 3 starts a name with "c", unless it is asked for those of Zarr 2.
  bool has_prefix = true;
  char separator = '/';

  [[nodiscard]] std::string operator()(const Shape& position) const;
};

/// How an array lies in the files of its folder.
struct ChunkStore {
  ArraySpec spec;
  /// What one file holds.
  Shape chunk;
  ChunkKeys keys;
  /// The element that stands for all that was never written.
  std::vector<std::byte> fill;
  /// Those of a whole file, unless there is `sharding`.
  DecoderChain decoders{0};
  /// Set if the files are shards whose inner chunks can be read one by one.
  std::optional<Sharding> sharding;
  /// The names of the codecs, for users.
  std::vector<std::string> codecs;
};

/// It opens a chunk's file only while it reads it. A damaged chunk throws RunError.
std::unique_ptr<Source> make_chunk_source(const std::filesystem::path& folder, ChunkStore store);

}  // namespace refocal::zarr
