#include "engine/runtime/chunked_file.hpp"

#include <algorithm>

#include "engine/core/runs.hpp"

namespace refocal {

/// The storage chunks that meet a region, in the file's order.
class ChunkedFile::StorageChunks {
 public:
  StorageChunks(const ChunkedFile& file, const Region& part) : along_(part.size()) {
    for (std::size_t axis = 0; axis < part.size(); ++axis) {
      for (Index at = part[axis].begin; at < part[axis].end(); at = along_[axis].back().end()) {
        Index begin = 0;
        Index end = file.spec_.shape[axis];
        for (const Index tile : {file.written_tile_[axis], file.read_tile_[axis]}) {
          if (tile == 0) continue;
          begin = std::max(begin, at / tile * tile);
          end = std::min(end, (at / tile + 1) * tile);
        }
        along_[axis].push_back({begin, end - begin});
      }
      count_ *= std::ssize(along_[axis]);
    }
  }

  [[nodiscard]] Index count() const { return count_; }

  [[nodiscard]] Region operator[](Index index) const {
    Region chunk(along_.size());
    for (std::size_t axis = chunk.size(); axis-- > 0; index /= std::ssize(along_[axis]))
      chunk[axis] = along_[axis][index % std::ssize(along_[axis])];
    return chunk;
  }

 private:
  std::vector<std::vector<Interval>> along_;
  Index count_ = 1;
};

ChunkedFile::ChunkedFile(ArraySpec spec, std::shared_ptr<const platform::File> file, Shape written_tile,
                         Shape read_tile)
    : spec_(std::move(spec)),
      file_(std::move(file)),
      written_tile_(std::move(written_tile)),
      read_tile_(std::move(read_tile)) {}

template <class Byte, class Move>
void ChunkedFile::move_storage_chunk(const Region& chunk, const Region& part, const BasicBlock<Byte>& block,
                                     const Move& move) const {
  constexpr std::size_t kMaxPieces = 1024;
  const Region common = intersect(chunk, part);
  Index start = 0;
  Index across = spec_.dtype.bytes();
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    start += across * chunk[axis].begin * element_count(spec_.shape, axis + 1, chunk.size());
    across *= chunk[axis].size;
  }
  const Runs runs(common, chunk, block.region, spec_.dtype.bytes());
  std::vector<std::span<Byte>> pieces;
  for (Index run = 0; run < runs.count(); pieces.clear()) {
    const Index first = runs[run].from;
    for (; run < runs.count() && pieces.size() < kMaxPieces; ++run) {
      const Runs::Offsets at = runs[run];
      if (at.from != first + std::ssize(pieces) * runs.run_bytes()) break;
      pieces.emplace_back(block.data + at.to, runs.run_bytes());
    }
    move(start + first, pieces);
  }
}

void ChunkedFile::read(const Region& part, const Block& into, Executor& executor) const {
  const StorageChunks chunks(*this, part);
  executor.parallel_for(chunks.count(), [&](Index chunk) {
    move_storage_chunk(chunks[chunk], part, into,
                       [&](Index offset, const auto& pieces) { file_->read(offset, pieces); });
  });
}

void ChunkedFile::write(const ConstBlock& block) const {
  const StorageChunks chunks(*this, block.region);
  for (Index chunk = 0; chunk < chunks.count(); ++chunk)
    move_storage_chunk(chunks[chunk], block.region, block,
                       [&](Index offset, const auto& pieces) { file_->write(offset, pieces); });
}

}  // namespace refocal
