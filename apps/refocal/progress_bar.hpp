#pragma once

#include "engine/runtime/monitor.hpp"

namespace refocal::app {

/// Stops the run on Ctrl-C and, if `shown`, keeps a line on stderr with the rate and the time left.
class ProgressBar final : public Monitor {
 public:
  ProgressBar(Index input_bytes, Index all_chunks, bool shown);
  ~ProgressBar() override;

  void progress(Index chunks_done, Index chunks) override;

 private:
  Index input_bytes_;
  Index all_chunks_;
  bool shown_;
  double start_;
  double last_drawn_;
};

}  // namespace refocal::app
