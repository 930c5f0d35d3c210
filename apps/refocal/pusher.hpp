#pragma once

#include <thread>

#include "io/live/growing_result.hpp"
#include "io/live/intake.hpp"
#include "runner/stream_run.hpp"

namespace refocal::app {

/// Moves frames from the input into the pipeline, on a thread of its own, and closes the stream when the input ends or
/// fails. It waits while the pipeline is full, unless it `drops` what finds no room.
class Pusher final : public Interface {
 public:
  /// `first` are frames that have been taken already. The result is told of the counts.
  Pusher(Intake& intake, ConstBytes first, Index frame_bytes, bool drops, StreamRun& run, GrowingResult& result);
  /// Abandons the frames that it has not yet pushed.
  ~Pusher() override;

  [[nodiscard]] Index taken() const { return taken_; }
  [[nodiscard]] Index dropped() const { return dropped_; }

  /// Waits for the thread to end, and returns why the input failed, if it did.
  std::string join();

 private:
  void push(ConstBytes frames);

  Intake& intake_;
  Index frame_bytes_;
  bool drops_;
  StreamRun& run_;
  GrowingResult& result_;
  std::atomic<Index> taken_ = 0;
  std::atomic<Index> dropped_ = 0;
  std::atomic<bool> is_abandoned_ = false;
  std::string failure_;
  std::thread thread_;
};

}  // namespace refocal::app
