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

ProgressBar::ProgressBar(Index input_bytes, bool shown)
    : input_bytes_(input_bytes), shown_(shown), start_(now()), last_drawn_(start_) {}

ProgressBar::~ProgressBar() {
  if (last_drawn_ > start_) std::cerr << kClearLine;
}

void ProgressBar::progress(Index chunks_done, Index chunks) {
  poll_interrupt();
  if (!shown_ || chunks_done == 0 || now() - last_drawn_ < kSecondsBetweenDraws) return;
  last_drawn_ = now();
  const double share = static_cast<double>(chunks_done) / static_cast<double>(chunks);
  const double seconds_for_all = (last_drawn_ - start_) / share;
  const auto left = std::lround(seconds_for_all * (1 - share));
  std::cerr << text("{}[{:{}}] {:3.0f}%  {}  {}:{:02} left", kClearLine,
                    std::string(kBarWidth * chunks_done / chunks, '#'), kBarWidth, 100 * share,
                    format_rate(input_bytes_, seconds_for_all), left / 60, left % 60);
}

}  // namespace refocal::app
