#pragma once

#include "io/common/address.hpp"
#include "io/live/periodic_task.hpp"
#include "preview/preview.hpp"

namespace refocal::app {

/// Keeps a picture of the latest frames of a stream's result. It reads them from the result on a thread of its own, so
/// it never holds the stream back.
class LivePreview final : public Interface {
 public:
  /// Throws InputError if the picture may not be written.
  LivePreview(const std::filesystem::path& picture, OutputRules rules);

  /// `axis` is the one along which the result's frames come, if they do not come all at once.
  void start(const Address& result, std::optional<std::size_t> axis);

  /// Says that the result has grown.
  void update() {
    if (task_) task_->request();
  }

  /// Draws the last picture.
  void finish();

 private:
  void draw() noexcept;

  std::filesystem::path picture_;
  OutputRules rules_;
  Address result_;
  std::optional<std::size_t> axis_;
  bool has_warned_ = false;
  std::optional<PeriodicTask> task_;
};

}  // namespace refocal::app
