#pragma once

#include <atomic>

#include "engine/live/live_job.hpp"
#include "engine/runtime/spool.hpp"
#include "pipeline/ending.hpp"

namespace refocal {

/// Frames are kept, and results are given on closing, in blocks of about this size.
inline constexpr Index kClosingBlockBytes = 16 * kMiB;
/// Scratch files leave this much of a disk for the last chunks and the bookkeeping of a result beside them.
inline constexpr Index kBytesForCheckpoints = 8 * kMiB;

/// Takes the frames that a stream's Ending needs from its job, and keeps them until closing or until their disk is
/// full. One thread at a time may use it, but any may ask whether and why it is full.
class KeptFrames {
 public:
  /// The first frames of a stream, as a source for each of the ending's kept arrays, or null if a run does not read it.
  struct Start {
    Index frames = 0;
    std::vector<std::shared_ptr<Source>> sources;
  };

  /// Each array may take `bytes_each` of memory. Throws InputError if the folder takes no file.
  KeptFrames(const Ending& ending, LiveJob& job, Index bytes_each, const std::filesystem::path& scratch_folder,
             bool results_go_to_files);

  [[nodiscard]] Index memory_bytes() const { return memory_bytes_; }
  [[nodiscard]] bool is_full() const { return is_full_; }
  [[nodiscard]] const std::string& why_full() const { return why_full_; }

  void take_ready();
  /// The longest start that has been kept, of `most` frames at most. Later frames are deleted. It serves the heads if
  /// those were cut short, and else the tail.
  Start read_back(Index most, bool is_cut_short);
  void clear();

 private:
  void take_ready(const Ending::Kept& kept, Interval ready, Spool& spool);

  const Ending& ending_;
  LiveJob& job_;
  Index memory_bytes_;
  /// One for each array, while it may be needed.
  std::vector<std::optional<Spool>> spools_;
  /// It is set before the flag, and then stays as it is.
  std::string why_full_;
  std::atomic<bool> is_full_ = false;
};

}  // namespace refocal
