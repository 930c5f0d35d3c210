#pragma once

#include "engine/core/executor.hpp"
#include "engine/core/runs.hpp"

namespace refocal {

/// Copies on all threads, since one core moves only a fraction of what PCIe does. A large copy writes its long runs
/// with non-temporal stores.
void host_copy(const Runs& runs, const std::byte* from, std::byte* to, Executor& executor);

/// The same into a staging buffer. Its pages are there already, so threads may share one, and a single frame can keep
/// them all busy.
void copy_to_staging(const Runs& runs, const std::byte* from, std::byte* to, Executor& executor);

using MovePiece = std::function<void(Runs::Offsets at, Index bytes)>;

/// Calls `move` for each run's part of the piece.
void move_piece(const Runs& runs, Interval piece, const MovePiece& move);

/// Shares out the runs among the threads, in pieces of whole elements that suit the pages of the destination `to`.
void for_each_piece(const Runs& runs, const std::byte* to, Executor& executor, const MovePiece& move);

}  // namespace refocal
