#pragma once

#include <atomic>
#include <functional>

#include "io/live/feed.hpp"

namespace refocal {

/// What users type for standard input.
inline constexpr const char* kStandardInput = "-";

/// Waits for the frames of a stream's input, and decides when that has ended: by its own word, on Ctrl-C, or when it
/// has been idle for too long.
class Intake {
 public:
  struct Rules {
    std::optional<double> idle_seconds;
    /// What the run writes, which is no frame of a folder.
    std::vector<std::filesystem::path> spared;
    /// Hears what the input has long been waiting for.
    std::function<void(const std::string&)> tell;
  };

  /// Throws InputError.
  Intake(Address address, Rules rules);

  /// Waits until the frames' format is known, which takes no frame. Throws InputError or Interrupted.
  FeedFormat await_format();

  /// Does as Feed's. Call it once the format is known.
  void require_even_coordinates() { feed_->require_even_coordinates(); }

  /// Waits for the next frames, which hold until the next call. There are none once the input has ended.
  ConstBytes next();

  /// Ends the input at once. Any thread may call it.
  void stop() { is_stopped_ = true; }

  /// Throws the reason why no frame came.
  [[noreturn]] void refuse_as_empty() const;

  [[nodiscard]] Leftovers leftovers() const;

 private:
  [[nodiscard]] bool is_standard_input() const { return address_.file == kStandardInput; }
  [[nodiscard]] bool is_at_rest_after_interrupt() const;
  [[nodiscard]] bool is_idle() const;
  [[nodiscard]] std::string obstacle() const;
  [[nodiscard]] bool should_stop();
  /// `since` is when the look began that found nothing.
  void wait(double since);

  Address address_;
  Rules rules_;
  std::unique_ptr<Feed> feed_;
  double start_ = now();
  double last_frame_ = start_;
  std::optional<double> interrupt_time_;
  std::string told_;
  std::atomic<bool> is_stopped_ = false;
};

}  // namespace refocal
