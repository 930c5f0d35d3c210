#pragma once

#include "io/common/survey.hpp"

namespace refocal {

/// Finds how far a writer has filled the frames that have storage, by the rule in blank.hpp. It reads a bounded part of
/// them each time.
class FillFront {
 public:
  explicit FillFront(Executor& executor) : executor_(executor) {}

  /// How many frames are known to be whole.
  [[nodiscard]] Index whole() const { return whole_; }

  void advance(const Survey& survey);

  /// For when the writer has stopped. Blank frames at the end then count if the storage proves them written, and so
  /// does a frame that ends no more blankly than those before it.
  void conclude(const Survey& survey);

  /// How many blank frames at the end `conclude` has counted.
  [[nodiscard]] Index blank_frames() const { return blank_frames_; }

 private:
  /// Looks for the last element of these frames that is not blank, and returns whether there is one.
  bool search(const Survey& survey, Interval frames);
  [[nodiscard]] Index blank_tail_of(const Survey& survey, const Region& region) const;
  void note_filled(Index elements, Index frame_elements);

  Executor& executor_;
  Index whole_ = 0;
  /// In elements from the start: the end of the last one that is not blank, and that of those that were seen blank.
  Index filled_ = 0;
  Index seen_blank_ = 0;
  /// Where the search beyond a run of blank frames goes on.
  Index cursor_ = 0;
  std::optional<Index> last_stored_;
  /// How often the storage has grown since new content was last found.
  Index blank_growths_ = 0;
  Index blank_frames_ = 0;
  bool fills_in_place_ = false;
};

}  // namespace refocal
