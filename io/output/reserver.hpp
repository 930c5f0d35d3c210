#pragma once

#include <thread>

#include "io/output/files.hpp"

namespace refocal {

/// Has the file system set aside files' space in the background. That is much of the cost of writing to memory, and it
/// can be done while the GPU starts.
class Reserver {
 public:
  explicit Reserver(const OpenFiles& files) {
    constexpr std::size_t kMaxThreads = 8;
    constexpr Index kThreadsInOneFile = 4;
    const std::size_t shares = std::min(files.size(), kMaxThreads);
    for (std::size_t first = 0; first < shares; ++first) {
      OpenFiles share;
      for (std::size_t i = first; i < files.size(); i += shares) share.push_back(files[i]);
      const Index threads = share.front()->has_many_writers() ? kThreadsInOneFile : 1;
      for (Index thread = 0; thread < threads; ++thread)
        threads_.emplace_back([=](const std::stop_token& stop) { reserve(share, thread, threads, stop); });
    }
  }

 private:
  /// Goes through the files from the front in small steps, since a writer has to wait during each. Threads take them in
  /// turn.
  static void reserve(const OpenFiles& files, Index thread, Index threads, const std::stop_token& stop) noexcept try {
    constexpr Index kStep = 8 * kMiB;
    bool goes_on = true;
    for (Index offset = thread * kStep; std::exchange(goes_on, false) && !stop.stop_requested();
         offset += threads * kStep) {
      for (const auto& file : files) {
        const Index bytes = std::min(kStep, file->size() - offset);
        if (bytes > 0 && file->reserve(offset, bytes)) goes_on = true;
      }
    }
  } catch (const std::exception&) {
    return;  // The writer will meet the same fault, and report it.
  }

  std::vector<std::jthread> threads_;
};

}  // namespace refocal
