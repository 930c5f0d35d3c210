#include "apps/refocal/pusher.hpp"

namespace refocal::app {

Pusher::Pusher(Intake& intake, ConstBytes first, Index frame_bytes, bool drops, StreamRun& run, GrowingResult& result)
    : intake_(intake), frame_bytes_(frame_bytes), drops_(drops), run_(run), result_(result) {
  thread_ = std::thread([this, first] {
    try {
      for (ConstBytes frames = first; !frames.empty(); frames = intake_.next()) push(frames);
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
    try {
      run_.close();
    } catch (const std::exception& error) {
      if (failure_.empty()) failure_ = error.what();
    }
  });
}

Pusher::~Pusher() {
  is_abandoned_ = true;
  intake_.stop();
  join();
}

std::string Pusher::join() {
  if (thread_.joinable()) thread_.join();
  return failure_;
}

void Pusher::push(ConstBytes frames) {
  constexpr double kPatience = 0.05;
  constexpr double kPatienceIfDropping = 0.001;
  while (!frames.empty() && !is_abandoned_) {
    const Index count = std::ssize(frames) / frame_bytes_;
    const Index pushed = run_.push(frames.data(), count, drops_ ? kPatienceIfDropping : kPatience);
    taken_ += pushed;
    if (drops_) dropped_ += count - pushed;
    result_.count_input(taken_, dropped_);
    frames = frames.subspan((drops_ ? count : pushed) * frame_bytes_);
  }
}

}  // namespace refocal::app
