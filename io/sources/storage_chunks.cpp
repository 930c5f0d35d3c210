#include "io/sources/storage_chunks.hpp"

#include <algorithm>

#include "engine/platform/host_copy.hpp"
#include "engine/platform/platform.hpp"
#include "engine/platform/process_limits.hpp"

namespace refocal {
namespace {

class SourceInCells final : public CellSource {
 public:
  SourceInCells(std::unique_ptr<Source> source, const Shape& cell)
      : CellSource(source->spec(), cell), source_(std::move(source)) {}

 private:
  void decode(const Block& cell) override {
    CallingThread thread;
    source_->read(intersect(cell.region, whole(spec().shape)), cell, thread);
  }

  std::unique_ptr<Source> source_;
};

}  // namespace

CellSource::CellSource(ArraySpec spec, const Shape& cell)
    : Source(std::move(spec)), grain_{cell, ArraySpec{cell, this->spec().dtype}.bytes()} {
  CellSource::keep_cells(cells_for_a_scan(this->spec().shape, grain_));
}

void CellSource::keep_cells(Index count) {
  const std::lock_guard lock(mutex_);
  // A tiny cell takes less than its place in the list.
  capacity_ = std::max(count, ceil_div(kLeastKeptBytes, std::max(grain_.cell_bytes, kKiB)));
}

void CellSource::read(const Region& part, const Block& into, Executor& executor) {
  if (is_empty(part)) return;
  const Region cells = tiles_under(part, grain_.cell);
  const Index count = element_count(shape_of(cells));
  // Reads that run at once often need the same cells. Starting apart, they seldom wait for each other.
  constexpr std::uint64_t kScatter = 0x9E3779B97F4A7C15U;
  const auto start = static_cast<Index>((offset_in(part, whole(spec().shape)) * kScatter >> 32U) % count);
  executor.parallel_for(count, [&](Index index) {
    copy_cell(tile_at(nth_position(cells, (start + index) % count), grain_.cell), part, into);
  });
}

void CellSource::copy_cell(const Region& cell, const Region& part, const Block& into) {
  CallingThread thread;
  const Region common = intersect(cell, part);
  const Runs runs(common, cell, into.region, spec().dtype.bytes());
  if (common == cell && runs.count() == 1) return decode({into.data + runs[0].to, cell});
  if (common != intersect(cell, whole(spec().shape)))
    return host_copy(runs, find(cell).get().data(), into.data, thread);
  const Buffer decoded = allocate_bytes(grain_.cell_bytes);
  decode({decoded.data(), cell});
  host_copy(runs, decoded.data(), into.data, thread);
}

CellSource::Decoded CellSource::find(const Region& cell) {
  const Region all = whole(spec().shape);
  const Index key = offset_in(intersect(cell, all), all);
  const std::lock_guard lock(mutex_);
  if (const auto place = places_.find(key); place != places_.end()) {
    kept_.splice(kept_.begin(), kept_, place->second);
    return kept_.front().second;
  }
  for (; kept_.size() >= capacity_; kept_.pop_back()) places_.erase(kept_.back().first);
  kept_.emplace_front(key, std::async(std::launch::deferred, [this, cell] {
                        Buffer decoded = allocate_bytes(grain_.cell_bytes);
                        decode({decoded.data(), cell});
                        return decoded;
                      }));
  places_[key] = kept_.begin();
  return kept_.front().second;
}

std::unique_ptr<Source> read_in_cells(std::unique_ptr<Source> source, const Shape& cell) {
  return std::make_unique<SourceInCells>(std::move(source), cell);
}

Index cells_for_a_scan(const Shape& shape, const Grain& grain) {
  const Shape counts = tile_counts(shape, grain.cell);
  const auto deep = std::ranges::find_if(grain.cell, [](Index extent) { return extent > 1; });
  const std::size_t faster = std::min<std::size_t>(deep - grain.cell.begin() + 1, counts.size());
  const Index layer = element_count(counts, faster, counts.size());
  const bool is_small = 2 * layer <= kLeastKeptBytes / grain.cell_bytes;
  if (is_small) return 2 * layer;
  const Index available = platform::available_memory();
  const Index usable = std::clamp<Index>(platform::address_space_left().value_or(available), 0, available);
  return std::min(2 * layer, usable / 4 / grain.cell_bytes);
}

}  // namespace refocal
