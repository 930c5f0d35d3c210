#include "io/live/intake.hpp"

#include <algorithm>
#include <thread>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "io/formats/frames/search.hpp"
#include "io/formats/raw/raw.hpp"

namespace refocal {
namespace {

/// Ctrl-C also reaches the program that fills a pipe. It may have a camera to stop, and its last frames are nowhere
/// else.
constexpr double kTimeToDrainPipe = 10;

}  // namespace

Intake::Intake(Address address, Rules rules) : address_(std::move(address)), rules_(std::move(rules)) {
  if (is_standard_input()) {
    feed_ = make_standard_input_feed(address_);
  } else if (is_raw_layout(address_.dataset)) {
    parse_raw_layout(address_.dataset);  // A mistake is reported before the wait.
  }
}

FeedFormat Intake::await_format() {
  while (!platform::interrupt_requested()) {
    const double since = now();
    if (std::error_code ignored; !feed_ && names_many_files(address_.file)) {
      feed_ = make_folder_feed(address_, rules_.spared);
    } else if (!feed_ && exists(address_.file, ignored)) {
      if (is_raw_layout(address_.dataset)) parse_raw_frames(address_.dataset);
      feed_ = make_file_feed(address_);
    }
    if (std::optional<FeedFormat> format = feed_ ? feed_->describe() : std::nullopt) return std::move(*format);
    if (is_idle() && (!feed_ || feed_->is_finishing())) break;
    is_idle() ? feed_->finish() : wait(since);
  }
  refuse_as_empty();
}

ConstBytes Intake::next() {
  while (!feed_->has_ended() && !should_stop()) {
    const double since = now();
    if (const ConstBytes frames = feed_->take(); !frames.empty()) {
      last_frame_ = now();
      return frames;
    }
    if (feed_->is_finishing()) break;
    const bool is_at_rest = is_at_rest_after_interrupt();
    if (is_at_rest && !obstacle().empty()) break;  // Its writer is not done.
    is_at_rest || is_idle() ? feed_->finish() : wait(since);
  }
  return {};
}

void Intake::refuse_as_empty() const {
  if (platform::interrupt_requested()) throw Interrupted("interrupted before the first frame");
  std::vector<std::string> causes = feed_ ? feed_->leftovers().warnings : std::vector<std::string>();
  if (const std::string cause = obstacle(); !cause.empty()) causes = {cause};
  throw InputError(text("no whole frame came from {}{}{}",
                        is_standard_input() ? "standard input" : address_.file.string(), causes.empty() ? "" : ": ",
                        join(causes, "; ")));
}

Leftovers Intake::leftovers() const {
  Leftovers left = feed_->leftovers();
  if (is_standard_input() && interrupt_time_ && !feed_->has_ended())
    left.warnings.emplace_back("the pipe did not close after Ctrl-C, so any further frames in it are lost");
  return left;
}

bool Intake::is_at_rest_after_interrupt() const {
  constexpr double kRest = 0.5;
  return interrupt_time_ && !is_standard_input() && now() - feed_->last_change() > kRest;
}

bool Intake::is_idle() const {
  return rules_.idle_seconds && now() - (feed_ ? feed_->last_change() : start_) > *rules_.idle_seconds;
}

std::string Intake::obstacle() const { return feed_ ? feed_->obstacle() : "it does not exist"; }

bool Intake::should_stop() {
  constexpr double kBriefWait = 1;
  if (is_stopped_) return true;
  if (!platform::interrupt_requested()) return false;
  if (!interrupt_time_) interrupt_time_ = now();
  // A followed input that comes to rest may have a last frame held back. One that goes on is left where it is.
  if (!is_standard_input()) return !feed_->is_finishing() && feed_->last_change() > *interrupt_time_ + kBriefWait;
  const double waited = now() - *interrupt_time_;
  if (waited > kBriefWait && told_.empty()) {
    told_ = text("waiting up to {} seconds for the pipe to close; a second Ctrl-C stops at once", kTimeToDrainPipe);
    rules_.tell(told_);
  }
  return waited > kTimeToDrainPipe;
}

void Intake::wait(double since) {
  constexpr double kLongWait = 3;
  constexpr double kMinPause = 0.01;
  constexpr double kMaxPause = 1;
  if (is_standard_input()) return;  // Its read has waited.
  if (const std::string cause = obstacle(); !cause.empty() && cause != told_ && now() - last_frame_ > kLongWait) {
    rules_.tell(text("waiting for {}: {}", address_.file.string(), cause));
    told_ = cause;
    last_frame_ = now();
  }
  // Looking takes a quarter of a core at most, however many files there are.
  std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(3 * (now() - since), kMinPause, kMaxPause)));
}

}  // namespace refocal
