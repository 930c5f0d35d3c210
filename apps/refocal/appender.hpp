#pragma once

#include "apps/refocal/stream_request.hpp"
#include "io/live/growing_result.hpp"

namespace refocal::app {

/// Appends a stream's blocks to its result. An output of a fixed size may come last, so those that grow leave room for
/// it on the disk. Its size is only a bound, so they never give up more than half of what is free.
class Appender final : public Interface {
 public:
  Appender(const StreamRequest& request, GrowingResult& result);

  /// Throws InputError if the block does not suit its file, and else what GrowingResult does.
  void append(std::size_t output, const ResultBlock& block);

  /// Whether the outputs that grow have reached that room. They then take no more frames.
  [[nodiscard]] bool is_full() const { return is_full_; }

 private:
  const StreamRequest& request_;
  GrowingResult& result_;
  /// As they were when the file was laid out.
  std::vector<StreamOutput> declared_;
  /// The size of the outputs that have yet to come whole.
  Index owed_bytes_ = 0;
  bool keeps_room_ = false;
  bool is_full_ = false;
};

}  // namespace refocal::app
