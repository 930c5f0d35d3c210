#pragma once

#include <future>
#include <list>
#include <map>
#include <mutex>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// An array whose cells can only be decoded whole. It does so on all threads, and keeps those that a read uses in part.
class CellSource : public Source {
 public:
  CellSource(ArraySpec spec, const Shape& cell);

  void read(const Region& part, const Block& into, Executor& executor) final;
  [[nodiscard]] bool is_concurrent() const final { return true; }
  [[nodiscard]] Grain grain() const final { return grain_; }
  void keep_cells(Index count) final;

 private:
  /// Fills as much of the block, a whole cell, as lies inside the array. Threads call it at once.
  virtual void decode(const Block& cell) = 0;

  using Decoded = std::shared_future<Buffer>;
  using Kept = std::list<std::pair<Index, Decoded>>;

  void copy_cell(const Region& cell, const Region& part, const Block& into);
  /// Decodes it, unless it is kept or another thread is at it.
  Decoded find(const Region& cell);

  Grain grain_;
  std::mutex mutex_;
  std::size_t capacity_ = 0;
  /// By their first elements' offsets, from the one last used.
  Kept kept_;
  std::map<Index, Kept::iterator> places_;
};

/// For a source that is slow unless it is read in boxes of this shape.
std::unique_ptr<Source> read_in_cells(std::unique_ptr<Source> source, const Shape& cell);

/// What reading in storage order has to keep, as far as memory allows.
Index cells_for_a_scan(const Shape& shape, const Grain& grain);

/// Any plan leaves a source this much.
inline constexpr Index kLeastKeptBytes = 32 * kMiB;

}  // namespace refocal
