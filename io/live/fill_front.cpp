#include "io/live/fill_front.hpp"

#include "io/live/blank.hpp"

namespace refocal {
namespace {

Index elements_per_frame(const Survey& survey) {
  const Shape& shape = survey.values->spec().shape;
  return element_count(shape, 1, shape.size());
}

Index frames_per_window(const Survey& survey) {
  return std::max<Index>(kMiB / (elements_per_frame(survey) * survey.values->spec().dtype.bytes()), 2);
}

Region region_of_frames(const Survey& survey, Interval frames) {
  Region region = whole(survey.values->spec().shape);
  region.front() = frames;
  return region;
}

}  // namespace

Index FillFront::blank_tail_of(const Survey& survey, const Region& region) const {
  const DType dtype = survey.values->spec().dtype;
  const Buffer values = allocate_bytes(ArraySpec{shape_of(region), dtype}.bytes());
  survey.values->read(region, {values.data(), region}, executor_);
  return blank_tail(bytes_of(values), dtype, survey.fill);
}

void FillFront::note_filled(Index elements, Index frame_elements) {
  if (elements <= filled_) return;
  fills_in_place_ |= elements <= seen_blank_;
  filled_ = elements;
  blank_growths_ = 0;
  whole_ = std::max(whole_, filled_ / frame_elements);
}

bool FillFront::search(const Survey& survey, Interval frames) {
  frames = intersect({frames}, {{whole_, survey.stored - whole_}}).front();
  if (frames.size <= 0) return false;
  const Index frame_elements = elements_per_frame(survey);
  const Index tail = blank_tail_of(survey, region_of_frames(survey, frames));
  const bool is_found = tail < frames.size * frame_elements;
  if (is_found) note_filled(frames.end() * frame_elements - tail, frame_elements);
  // Nothing is known of what lies between the front and a window further on.
  if (frames.begin <= whole_) seen_blank_ = std::max(seen_blank_, frames.end() * frame_elements);
  return is_found;
}

void FillFront::advance(const Survey& survey) {
  if (!survey.is_partial) {
    if (survey.stored > last_stored_.value_or(survey.stored)) ++blank_growths_;
    last_stored_ = survey.stored;
  }
  if (survey.proof == Survey::Proof::certain) whole_ = survey.stored;
  if (survey.stored <= whole_) return;
  Region last = region_of_frames(survey, {0, survey.stored});
  for (Interval& interval : last) interval = {interval.end() - 1, 1};
  const Index frame_elements = elements_per_frame(survey);
  if (blank_tail_of(survey, last) == 0) return note_filled(survey.stored * frame_elements, frame_elements);

  // A writer that appends is at the end, and one that has set all space aside is just after the whole frames.
  const Index window = frames_per_window(survey);
  const Index before = whole_;
  if (search(survey, {survey.stored - window, window}) || survey.stored - window <= whole_) return;
  search(survey, {whole_, window});
  if (whole_ > before) return;
  // The frames may also be dark, as behind a shutter, so the rest is searched by and by.
  if (cursor_ < whole_ + window || cursor_ >= survey.stored) cursor_ = whole_ + window;
  search(survey, {cursor_, window});
  cursor_ += window;
}

void FillFront::conclude(const Survey& survey) {
  constexpr Index kFramesCompared = 8;
  const Index window = frames_per_window(survey);
  for (Index end = survey.stored; end > whole_ && !search(survey, {end - window, window});) end -= window;
  if (survey.stored <= whole_) return;
  const Index frame_elements = elements_per_frame(survey);
  Index longest = 0;
  for (Index frame = std::max<Index>(whole_ - kFramesCompared, 0); frame < whole_; ++frame) {
    if (const Index tail = blank_tail_of(survey, region_of_frames(survey, {frame, 1})); tail < frame_elements)
      longest = std::max(longest, tail);
  }
  // A writer that sets space aside fills some of it before it asks for more.
  const bool are_blanks_written =
      !fills_in_place_ &&
      (survey.proof == Survey::Proof::likely || (survey.proof == Survey::Proof::if_growing && blank_growths_ > 1));
  // Storage shows at most that a frame was begun, so the last with content is judged by its end unless others follow.
  const Index begun = ceil_div(filled_, frame_elements);
  if ((begun < survey.stored && are_blanks_written) || !is_unusual_tail(survey.stored * frame_elements - filled_, 0)) {
    whole_ = survey.stored;
    blank_frames_ = whole_ - begun;
  } else if (begun > whole_ && !is_unusual_tail(begun * frame_elements - filled_, longest)) {
    whole_ = begun;
  }
}

}  // namespace refocal
