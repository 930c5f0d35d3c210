#include "io/live/frame_queue.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/detect.hpp"
#include "io/formats/frames/names.hpp"
#include "io/formats/frames/search.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDigits = "0123456789";

/// Whether it has a number, and no word after that by which programs mark what they have not finished.
bool may_name_a_frame(const std::string& name) {
  const std::size_t number = name.find_last_of(kDigits);
  if (number == std::string::npos || is_side_file(name)) return false;
  std::string ending = lower_case(name.substr(number + 1));
  std::ranges::replace_if(ending, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  const std::vector<std::string_view> marks = split("tmp temp part partial filepart crdownload download lock", ' ');
  return std::ranges::none_of(split(ending, ' '),
                              [&](std::string_view word) { return std::ranges::count(marks, word) > 0; });
}

/// Whether its last number is 0 or 1.
bool looks_first(const std::string& name) {
  const std::string stem = fs::path(name).stem().string();
  const std::size_t last = stem.find_last_of(kDigits);
  if (last == std::string::npos) return false;
  const std::size_t first = stem.find_last_not_of(kDigits, last) + 1;
  return parse_integer(stem.substr(first, last + 1 - first)).value_or(2) <= 1;
}

}  // namespace

FrameQueue::FrameQueue(Address address, std::vector<fs::path> spared)
    : address_(std::move(address)), spared_(std::move(spared)) {}

/// That of most files, among those in a format that can be read, or else among all.
std::string FrameQueue::choose_form(const std::vector<std::string>& names) const {
  std::map<std::string, std::pair<bool, Index>> forms;
  for (const std::string& name : names) {
    constexpr Index kFilesTried = 8;
    auto& [is_readable, count] = forms[name_form(name)];
    try {
      if (count++ < kFilesTried && !is_readable) format_of(address_of(name));
      is_readable |= count <= kFilesTried;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it may be unfinished, or no frame.
    }
  }
  const auto best = std::ranges::max_element(forms, {}, [](const auto& form) { return form.second; });
  return best == forms.end() ? "" : best->first;
}

bool FrameQueue::refresh() {
  listed_ = now();
  FileListing listing = list_matches(address_.file);
  base_ = listing.base;
  std::vector<std::string>& names = listing.names;
  for (const fs::path& own : spared_) {
    std::erase_if(names, [&, own_name = own.filename().string()](const std::string& name) {
      std::error_code ignored;
      return name.ends_with(own_name) && equivalent(base_ / name, own, ignored);
    });
  }
  std::erase_if(names, is_side_file);
  const auto unlikely = std::ranges::partition(names, may_name_a_frame);
  if (!is_form_kept_) form_ = choose_form({names.begin(), unlikely.begin()});

  std::vector<std::string> later;
  Index earlier = 0;
  strangers_ = 0;
  for (std::string& name : names) {
    if (name_form(name) != form_) {
      if (strangers_++ == 0 || name < stranger_) stranger_ = name;
    } else if (taken_ > 0 && !is_naturally_before(last_, name)) {
      ++earlier;
    } else {
      later.push_back(std::move(name));
    }
  }
  late_ = std::max(late_, earlier - taken_);
  std::ranges::sort(later, is_naturally_before);

  bool has_new = false;
  const std::deque<Entry> known = std::exchange(waiting_, {});
  auto old = known.begin();
  for (std::string& name : later) {
    while (old != known.end() && is_naturally_before(old->name, name)) ++old;
    const bool is_new = old == known.end() || old->name != name;
    has_new |= is_new;
    waiting_.push_back({std::move(name), is_new ? listed_ : old->seen});
  }
  return has_new;
}

bool FrameQueue::is_next_in_order() const {
  constexpr double kWaitForGap = 3;
  // Numbers such as times of day leave no gap that could be seen, and the first frame has nothing to follow on.
  constexpr double kWaitForUnknown = 0.5;
  const Entry& next = waiting_.front();
  const double waited = listed_ - next.seen;
  if (taken_ == 0) return waited >= (looks_first(next.name) ? kWaitForUnknown : kWaitForGap);
  const Index rise = rise_between(last_, next.name);
  return rise == 1 || (rise == least_rise_ && least_rises_ > 1 && is_counter()) ||
         waited >= (is_counter() ? kWaitForGap : kWaitForUnknown);
}

void FrameQueue::pop() {
  std::string& next = waiting_.front().name;
  if (taken_++ > 0) {
    const Index rise = rise_between(last_, next);
    if (least_rises_ == 0 || rise < least_rise_) {
      least_rise_ = rise;
      least_rises_ = 0;
    }
    if (rise == least_rise_) ++least_rises_;
    if (rise > widest_rise_) {
      widest_rise_ = rise;
      widest_gap_ = {last_, next};
    }
  }
  last_ = std::move(next);
  waiting_.pop_front();
}

std::string FrameQueue::describe_strangers() const {
  if (strangers_ == 0) return {};
  return text("{}{} passed over, as frames are numbered and named {}", stranger_,
              strangers_ > 1 ? text(" and {} more are", strangers_ - 1) : " is",
              taken_ > 0 ? "like " + last_ : "alike");
}

std::vector<std::string> FrameQueue::warnings() const {
  std::vector<std::string> all;
  if (strangers_ > 0) all.push_back(describe_strangers());
  if (const Index gaps = taken_ - 1 - least_rises_; gaps > 0 && is_counter()) {
    all.push_back(text("the numbers have a gap between {} and {}{}", widest_gap_.first, widest_gap_.second,
                       gaps > 1 ? text(", and {} more", gaps - 1) : ""));
  }
  if (late_ > 0)
    all.push_back(
        text("{} too late, and left out; a run without --follow reads all", counted(late_, "file was", "files were")));
  for (std::string& warning : all) warning = text("in {}, {}", address_.file.string(), warning);
  return all;
}

}  // namespace refocal
