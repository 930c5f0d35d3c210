#include "engine/platform/host_copy.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "engine/platform/platform.hpp"
#include "engine/platform/uncached_copy.hpp"

namespace refocal {
namespace {

constexpr Index kSmallPiece = 256 * kKiB;

bool is_large(const Runs& runs) { return runs.count() * runs.run_bytes() >= platform::kHugePageBytes; }

/// Cuts the runs' bytes, laid end to end, where the destination's pages of `piece_bytes` end. Two threads that fault on
/// one huge page would both clear it.
std::vector<Interval> cut_into_pieces(const Runs& runs, const std::byte* to, Index piece_bytes) {
  constexpr Index kLargestElement = 16;
  const Index total = runs.count() * runs.run_bytes();
  if (total == 0) return {};
  // Waking another thread would take longer than copying a second piece.
  if (total <= 2 * kSmallPiece) return {{0, total}};
  const Index lead =
      floor_mod(reinterpret_cast<Index>(to) + runs[0].to, piece_bytes) / kLargestElement * kLargestElement;
  std::vector<Interval> pieces;
  for (Index begin = 0, end = piece_bytes - lead; begin < total; begin = std::exchange(end, end + piece_bytes)) {
    pieces.push_back({begin, std::min(end, total) - begin});
  }
  return pieces;
}

MovePiece copier(const Runs& runs, const std::byte* from, std::byte* to) {
  return [=, uncached = is_large(runs)](Runs::Offsets at, Index bytes) {
    if (uncached) return uncached_copy(to + at.to, from + at.from, bytes);
    std::memcpy(to + at.to, from + at.from, bytes);
  };
}

}  // namespace

void move_piece(const Runs& runs, Interval piece, const MovePiece& move) {
  const Index length = runs.run_bytes();
  for (Index done = piece.begin; done < piece.end();) {
    const Runs::Offsets run = runs[done / length];
    const Index skipped = done % length;
    const Index bytes = std::min(length - skipped, piece.end() - done);
    move({run.from + skipped, run.to + skipped}, bytes);
    done += bytes;
  }
}

void for_each_piece(const Runs& runs, const std::byte* to, Executor& executor, const MovePiece& move) {
  const std::vector<Interval> pieces =
      cut_into_pieces(runs, to, is_large(runs) ? platform::kHugePageBytes : kSmallPiece);
  if (pieces.empty()) return;
  executor.parallel_for(std::ssize(pieces), [&](Index index) { move_piece(runs, pieces[index], move); });
}

void host_copy(const Runs& runs, const std::byte* from, std::byte* to, Executor& executor) {
  for_each_piece(runs, to, executor, copier(runs, from, to));
}

void copy_to_staging(const Runs& runs, const std::byte* from, std::byte* to, Executor& executor) {
  constexpr Index kMinHugePieces = 6;
  if (!is_large(runs) || runs.count() * runs.run_bytes() >= kMinHugePieces * platform::kHugePageBytes)
    return host_copy(runs, from, to, executor);
  // Threads wake one after another during so short a copy. Each takes the next small piece, so all end together.
  const std::vector<Interval> pieces = cut_into_pieces(runs, to, kSmallPiece / 2);
  const MovePiece move = copier(runs, from, to);
  std::atomic<Index> next = 0;
  executor.parallel_for(std::min<Index>(executor.threads(), std::ssize(pieces)), [&](Index) {
    for (Index index = next++; index < std::ssize(pieces); index = next++) move_piece(runs, pieces[index], move);
  });
}

}  // namespace refocal
