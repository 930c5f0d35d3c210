#include "io/formats/frames/frames.hpp"

#include <mutex>
#include <set>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "io/formats/frames/names.hpp"
#include "io/sources/stacked.hpp"

namespace refocal {
namespace {

/// Opens frames, and gathers what they have in common.
class FrameOpener {
 public:
  FrameOpener(std::shared_ptr<const FrameFiles> files, std::string dataset, OpenFrame open_frame)
      : files_(std::move(files)), dataset_(std::move(dataset)), open_frame_(open_frame) {}

  std::unique_ptr<Source> open(Index number) {
    if (files_->has_changed(number))
      throw InputError(text("{} was changed after the run had begun", files_->path(number).string()));
    Input frame = open_frame_({files_->path(number), dataset_});
    const std::lock_guard lock(mutex_);
    if (!is_surveyed_) note(number, frame);
    return std::move(frame.source);
  }

  /// Call it when each frame has been opened.
  void describe(Input& stack) {
    is_surveyed_ = true;
    stack.axes = std::move(axes_);
    stack.axes.insert(stack.axes.begin(), Axis{});
    stack.files.assign(linked_.begin(), linked_.end());
    stack.warnings.insert(stack.warnings.end(), warnings_.begin(), warnings_.end());
  }

 private:
  /// The first frame is opened before any other.
  void note(Index number, const Input& frame) {
    if (number == 0) axes_ = frame.axes;
    for (std::size_t axis = 0; axis < std::min(axes_.size(), frame.axes.size()); ++axis) {
      if (axes_[axis] != frame.axes[axis]) axes_[axis] = {};
    }
    for (const std::filesystem::path& file : frame.files) {
      if (file != frame.address.file) linked_.insert(file);
    }
    // Frames are mostly alike, so one speaks for all.
    if (!frame.warnings.empty() && number < warned_of_) {
      warned_of_ = number;
      warnings_ = frame.warnings;
    }
  }

  std::shared_ptr<const FrameFiles> files_;
  std::string dataset_;
  OpenFrame open_frame_;
  std::mutex mutex_;
  bool is_surveyed_ = false;
  std::vector<Axis> axes_;
  std::set<std::filesystem::path> linked_;
  Index warned_of_ = std::numeric_limits<Index>::max();
  std::vector<std::string> warnings_;
};

}  // namespace

Input open_frames(const Address& address, FileListing listing, OpenFrame open_frame) {
  constexpr Index kFramesWorthThreads = 64;
  Input stack{.address = address};
  for (const std::string& warning : find_irregular_names(listing.names))
    stack.warnings.push_back(text("in {}, {}", address.file.string(), warning));
  const auto files = std::make_shared<const FrameFiles>(std::move(listing));
  const auto opener = std::make_shared<FrameOpener>(files, address.dataset, open_frame);
  const std::unique_ptr<Executor> executor =
      files->count() < kFramesWorthThreads ? std::make_unique<CallingThread>() : make_tbb_executor(available_threads());
  stack.source = make_stacked_source({files->count(), [opener](Index number) { return opener->open(number); },
                                      [files](Index number) { return files->path(number).string(); }},
                                     *executor);
  opener->describe(stack);
  stack.frames = files;
  return stack;
}

}  // namespace refocal
