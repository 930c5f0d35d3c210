#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "io/formats/detect.hpp"
#include "io/formats/frames/names.hpp"
#include "io/formats/frames/search.hpp"
#include "io/formats/hdf5/following.hpp"
#include "io/input.hpp"
#include "io/live/blank.hpp"
#include "io/live/feed.hpp"
#include "io/live/frame_queue.hpp"

namespace refocal {
namespace {

/// A file is a whole frame when its reader takes it, it has the first frame's shape, it has not changed while it was
/// read, and it does not end in space that may have been set aside.
class FolderFeed final : public Feed {
 public:
  FolderFeed(const Address& address, std::vector<std::filesystem::path> spared)
      : address_(address), following_(folder_above_pattern(address.file)), queue_(address, std::move(spared)) {}

  std::optional<FeedFormat> describe() override try {
    // A file of several pages is sound after each, so only time or the next file shows that the first has them all.
    constexpr double kQuietAlone = 3;
    constexpr double kQuietWithNext = 0.5;
    if (!find_next()) return std::nullopt;
    const double quiet = queue_.waiting().size() > 1 ? kQuietWithNext : kQuietAlone;
    Input first = open(queue_.waiting().front().name);
    if (watch_next() < quiet && !is_finishing()) return std::nullopt;
    frame_ = first.source->spec();
    if (frame_.elements() == 0) throw InputError(text("{} is empty", first.address.describe()));
    queue_.keep_form();
    buffer_ = allocate_bytes(frame_.bytes());
    first.axes.insert(first.axes.begin(), Axis{});
    return FeedFormat{frame_, first.axes, address_, first.files};
  } catch (const std::runtime_error& error) {
    obstacle_ = error.what();
    return std::nullopt;
  }

  ConstBytes take() override try {
    if (!find_next() || !read_next()) return {};
    remember_next();
    last_file_ = next_.file;
    last_file_bytes_ = static_cast<Index>(file_size(last_file_));
    queue_.pop();
    last_change_ = now();
    obstacle_.clear();
    return bytes_of(buffer_);
  } catch (const std::runtime_error& error) {
    obstacle_ = error.what();
    is_stuck_ = true;
    return {};
  }

  [[nodiscard]] Leftovers leftovers() const override {
    Leftovers left{queue_.warnings()};
    if (!grown_file_.empty()) left.failure = text("{} grew after it was taken for a whole frame", grown_file_.string());
    if (const auto changed = std::ranges::find_if(taken_, has_changed); changed != taken_.end()) {
      left.warnings.push_back(text("{} has changed since it was taken, and files that are written again are left out",
                                   changed->file.string()));
    }
    const Index waiting = std::ssize(queue_.waiting());
    if (waiting > 0 && !is_finishing()) {
      left.warnings.push_back(text("from {} on, {} unfinished or not yet taken", queue_.waiting().front().name,
                                   counted(waiting, "file was", "files were")));
    }
    if (!is_finishing()) return left;
    if (waiting == 1) left.warnings.push_back("the last frame is partial, and is left out: " + obstacle_);
    if (waiting > 1)
      left.failure = text("{}. So it and {} after it are left out", obstacle_, counted(waiting - 1, "file"));
    return left;
  }

 private:
  /// The first file that waits, as it was last seen.
  struct Watched {
    std::filesystem::path file;
    std::string stamp;
    double since = 0;
    std::optional<Index> tail;
  };

  /// Memory must stay flat, so old files are forgotten. A camera that is restarted writes the first one again.
  void remember_next() {
    constexpr Index kMaxFilesWatched = 10'000;
    taken_.push_back(next_);
    if (std::ssize(taken_) > kMaxFilesWatched) taken_.erase(taken_.begin() + 1);
  }

  static bool has_changed(const Watched& taken) try {
    return platform::facts_of(taken.file).written != taken.stamp;
  } catch (const InputError&) {
    return false;  // Files that have been taken may be removed.
  }

  /// Returns whether it is the turn of the first file that waits.
  bool find_next() {
    const auto is_ready = [&] { return !queue_.waiting().empty() && (is_finishing() || queue_.is_next_in_order()); };
    if (!std::exchange(is_stuck_, false) && buffer_.bytes() > 0 && is_ready()) return true;
    if (queue_.refresh()) last_change_ = now();
    std::error_code failure;
    if (const auto bytes = static_cast<Index>(file_size(last_file_, failure)); !failure && bytes > last_file_bytes_)
      grown_file_ = last_file_;
    obstacle_ = queue_.waiting().empty() && last_file_.empty() ? queue_.describe_strangers() : "";
    if (!queue_.waiting().empty()) watch_next();
    return is_ready();
  }

  /// Returns how long the first file that waits has been as it is.
  double watch_next() {
    const std::filesystem::path file = queue_.address_of(queue_.waiting().front().name).file;
    const std::string stamp = platform::facts_of(file).written;
    if (file != next_.file) next_ = {file};
    if (std::exchange(next_.stamp, stamp) != stamp) next_.since = last_change_ = now();
    return now() - next_.since;
  }

  [[nodiscard]] Input open(const std::string& name) const {
    const Address address = queue_.address_of(name);
    if (!is_finishing() && format_of(address) == InputFormat::hdf5 && hdf5::has_writer(address.file))
      throw InputError(text("{} is open for writing", address.file.string()));
    return open_frame_file(address);
  }

  /// Returns how many elements at the frame's end are blank.
  Index read(const std::string& name, const Buffer& into) {
    const Input input = open(name);
    if (const ArraySpec& spec = input.source->spec(); spec != frame_) {
      throw InputError(
          text("{} is {}, but the first frame is {}", input.address.describe(), spec.describe(), frame_.describe()));
    }
    input.source->read(whole(frame_.shape), {into.data(), whole(frame_.shape)}, *executor_);
    return blank_tail(bytes_of(into), frame_.dtype);
  }

  /// Whether a file after the first that waits has any content. Call it before that one is read.
  bool has_later_content() {
    const std::deque<FrameQueue::Entry>& waiting = queue_.waiting();
    if (waiting.size() < 2) return false;
    const Buffer values = allocate_bytes(frame_.bytes());
    for (const std::size_t later : {waiting.size() - 1, waiting.size() - 2, std::size_t{1}}) {
      try {
        if (later == 0 || read(waiting[later].name, values) == frame_.elements()) continue;
        begun_ = waiting[later].name;
        return true;
      } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it is unfinished, and has its turn later.
      }
    }
    return false;
  }

  bool read_next() {
    const std::string& name = queue_.waiting().front().name;
    watch_next();
    const std::string stamp = next_.stamp;
    const bool is_passed = !begun_.empty() && is_naturally_before(name, begun_);
    const Index tail = read(name, buffer_);
    if (const std::optional<Index> before = std::exchange(next_.tail, tail); before && *before != tail) {
      fills_in_place_ = true;
      next_.since = last_change_ = now();
    }
    const double quiet = watch_next();
    is_stuck_ = true;
    if (next_.stamp != stamp) return false;
    // These formats cannot be decoded before they are complete.
    const InputFormat format = format_of(queue_.address_of(name));
    if (tail > 0 && format != InputFormat::png && format != InputFormat::jpeg) {
      if (!is_passed && has_later_content()) return read_next();
      if (!is_whole_with(tail, is_passed, quiet)) {
        if (is_finishing()) obstacle_ = text("{} ends in space that was never filled", next_.file.string());
        return false;
      }
      if (tail < frame_.elements()) longest_tail_ = std::max(longest_tail_, tail);
    }
    is_stuck_ = false;
    return true;
  }

  /// Judges the next file, which ends in `tail` blank elements. It `is_passed` if a later one has content.
  [[nodiscard]] bool is_whole_with(Index tail, bool is_passed, double quiet) const {
    // Several threads of a writer may each be filling a file.
    constexpr double kQuietIfUnusual = 1;
    const bool is_usual = !is_unusual_tail(tail, longest_tail_);
    if (is_finishing()) return is_passed || is_usual || !may_be_set_aside();
    const bool is_dark = tail == frame_.elements() && !may_be_set_aside();
    return is_passed && (is_usual || is_dark || quiet >= kQuietIfUnusual);
  }

  [[nodiscard]] bool may_be_set_aside() const {
    return fills_in_place_ || platform::facts_of(next_.file).bytes_on_disk < static_cast<Index>(file_size(next_.file));
  }

  Address address_;
  hdf5::Following following_;
  FrameQueue queue_;
  std::unique_ptr<Executor> executor_ = make_tbb_executor(available_threads());
  ArraySpec frame_;
  Buffer buffer_;
  Watched next_;
  /// The first file and the latest, as they were taken.
  std::deque<Watched> taken_;
  /// Whether the next file was not ready, so that the folder is worth listing again.
  bool is_stuck_ = false;
  /// The name of a file that has content, so that the writer is done with those before it.
  std::string begun_;
  Index longest_tail_ = 0;
  bool fills_in_place_ = false;
  std::filesystem::path last_file_;
  Index last_file_bytes_ = 0;
  std::filesystem::path grown_file_;
};

}  // namespace

std::unique_ptr<Feed> make_folder_feed(const Address& address, std::vector<std::filesystem::path> spared) {
  return std::make_unique<FolderFeed>(address, std::move(spared));
}

}  // namespace refocal
