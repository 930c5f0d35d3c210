#include "apps/refocal/progress_bar.hpp"

#include <cmath>
#include <iostream>

#include "apps/refocal/console.hpp"
#include "apps/refocal/summary.hpp"
#include "engine/core/clock.hpp"
#include "engine/core/text.hpp"

namespace refocal::app {
namespace {

constexpr double kSecondsBetweenDraws = 0.1;
constexpr Index kBarWidth = 30;
constexpr const char* kClearLine = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar(Index input_bytes, Index all_chunks, bool shown)
    : input_bytes_(input_bytes), all_chunks_(all_chunks), shown_(shown), start_(now()), last_drawn_(start_) {}

ProgressBar::~ProgressBar() {
  if (last_drawn_ > start_) std::cerr << kClearLine;
}

void ProgressBar::progress(Index chunks_done, Index chunks) {
  poll_interrupt();
  if (!shown_ || chunks_done == 0 || now() - last_drawn_ < kSecondsBetweenDraws) return;
  last_drawn_ = now();
  // A resumed run counts only the chunks that are left to it.
  const double seconds_per_chunk = (last_drawn_ - start_) / static_cast<double>(chunks_done);
  const auto left = std::lround(seconds_per_chunk * static_cast<double>(chunks - chunks_done));
  const Index done = all_chunks_ - chunks + chunks_done;
  std::cerr << text("{}[{:{}}] {:3}%  {}  {}:{:02} left", kClearLine, std::string(kBarWidth * done / all_chunks_, '#'),
                    kBarWidth, 100 * done / all_chunks_,
                    format_rate(input_bytes_, seconds_per_chunk * static_cast<double>(all_chunks_)), left / 60,
                    left % 60);
}

}  // namespace refocal::app
