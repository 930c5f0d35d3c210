#pragma once

#include <memory>

#include "engine/platform/file.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// An array in a file, cut along the edges of both the tiles that write it and those that read it. Each storage chunk
/// is one run in the file, so a pass that reads columns of what another wrote as rows need not gather them row by row.
class ChunkedFile {
 public:
  ChunkedFile(ArraySpec spec, std::shared_ptr<const platform::File> file, Shape written_tile, Shape read_tile);

  [[nodiscard]] const ArraySpec& spec() const { return spec_; }

  /// These read and write any region, as a Source and a Sink do.
  void read(const Region& part, const Block& into, Executor& executor) const;
  void write(const ConstBlock& block) const;

 private:
  class StorageChunks;

  /// Calls move(offset in the file, pieces) for what the part has of the storage chunk.
  template <class Byte, class Move>
  void move_storage_chunk(const Region& chunk, const Region& part, const BasicBlock<Byte>& block,
                          const Move& move) const;

  ArraySpec spec_;
  std::shared_ptr<const platform::File> file_;
  Shape written_tile_;
  Shape read_tile_;
};

}  // namespace refocal
