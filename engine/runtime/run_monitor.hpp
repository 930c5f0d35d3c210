#pragma once

#include <algorithm>
#include <set>

#include "engine/runtime/monitor.hpp"

namespace refocal {

/// The time that any of the spans covers. They may come somewhat out of order.
class BusyTime {
 public:
  void add(double begin, double end) {
    constexpr std::size_t kMaxWaiting = 1024;
    waiting_.emplace(begin, end);
    if (waiting_.size() > kMaxWaiting) count_earliest();
  }

  double total() {
    while (!waiting_.empty()) count_earliest();
    return total_;
  }

 private:
  void count_earliest() {
    const auto [begin, end] = waiting_.extract(waiting_.begin()).value();
    total_ += std::max(0.0, end - std::max(begin, counted_until_));
    counted_until_ = std::max(counted_until_, end);
  }

  std::multiset<std::pair<double, double>> waiting_;
  double counted_until_ = 0;
  double total_ = 0;
};

/// Adds up busy times, and turns one pass's progress into that of all the chunks that the run does.
class RunMonitor final : public Monitor {
 public:
  RunMonitor(Monitor& outer, Index chunks) : outer_(outer), chunks_(chunks) {}

  void conclude(std::array<double, kPhases.size()>& busy_seconds) {
    std::ranges::transform(busy_, busy_seconds.begin(), &BusyTime::total);
  }

  void skip(Index chunks) { earlier_chunks_ -= chunks; }
  void end_pass(Index chunks) { earlier_chunks_ += chunks; }

  void progress(Index chunks_done, Index /*chunks*/) override {
    outer_.progress(earlier_chunks_ + chunks_done, chunks_);
  }

  void span(const Span& span) override {
    busy_.at(static_cast<std::size_t>(span.phase)).add(span.begin, span.end);
    Span in_run = span;
    in_run.chunk += earlier_chunks_;
    outer_.span(in_run);
  }

 private:
  Monitor& outer_;
  Index chunks_;
  Index earlier_chunks_ = 0;
  std::array<BusyTime, kPhases.size()> busy_;
};

}  // namespace refocal
