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
    const std::size_t threads = std::min(files.size(), kMaxThreads);
    for (std::size_t first = 0; first < threads; ++first) {
      OpenFiles share;
      for (std::size_t i = first; i < files.size(); i += threads) share.push_back(files[i]);
      threads_.emplace_back([share](const std::stop_token& stop) { reserve(share, stop); });
    }
  }

 private:
  /// Goes through the files from the front in small steps, since a writer has to wait during each.
  static void reserve(const OpenFiles& files, const std::stop_token& stop) noexcept try {
    constexpr Index kStep = 8 * kMiB;
    bool goes_on = true;
    for (Index offset = 0; std::exchange(goes_on, false) && !stop.stop_requested(); offset += kStep) {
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
