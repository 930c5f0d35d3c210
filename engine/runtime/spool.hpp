#pragma once

#include <functional>

#include "engine/runtime/stores.hpp"

namespace refocal {

/// Keeps any number of frames: in memory while they fit, and from then on all in a scratch file.
class Spool {
 public:
  /// Throws InputError if the folder takes no file. That is better known now than in the middle of an acquisition.
  /// The disk counts as full when it has only `spared_bytes` left.
  Spool(ArraySpec frame, Index memory_bytes, std::filesystem::path scratch_folder, Index spared_bytes);

  [[nodiscard]] Index frame_bytes() const { return frame_.bytes(); }
  /// The frame after the last one that was added.
  [[nodiscard]] Index end() const { return end_; }

  /// `fill` writes the frames densely. They come after all earlier ones, and any that are skipped take no space on the
  /// disk. Throws RunError if that is full, and then still has the earlier frames.
  void add(Interval frames, const std::function<void(std::byte*)>& fill);

  /// Reads this many frames, along a first axis, for as long as the spool lasts. Skipped ones are zero.
  [[nodiscard]] std::shared_ptr<Source> source(Index frames);

 private:
  /// Returns whether the memory has room for this many frames, and else moves its content to the file.
  bool stays_in_memory(Index frames);
  void write(Index offset, const std::byte* from, Index bytes);

  ArraySpec frame_;
  Buffer memory_;
  Index end_ = 0;
  Buffer staging_;
  std::filesystem::path folder_;
  Index spared_bytes_;
  std::shared_ptr<const platform::File> file_;
};

}  // namespace refocal
