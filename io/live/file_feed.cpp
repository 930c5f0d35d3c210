#include <ranges>
#include <thread>

#include "engine/core/even_step.hpp"
#include "engine/core/slice.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "io/formats/detect.hpp"
#include "io/formats/hdf5/following.hpp"
#include "io/formats/raw/raw.hpp"
#include "io/formats/zarr/reader.hpp"
#include "io/input.hpp"
#include "io/live/feed.hpp"
#include "io/live/fill_front.hpp"
#include "io/sources/dense.hpp"

namespace refocal {
namespace {

Survey survey_raw_file(const Address& address) {
  RawLayout layout = parse_raw_frames(address.dataset);
  auto file = std::make_shared<const platform::File>(platform::File::to_read(address.file));
  const Index size = file->size();
  const Index held = size - layout.offset;
  if (held < 0) throw InputError("it ends before the offset");
  Survey found{.stored = held / layout.spec.bytes(), .stray_bytes = held % layout.spec.bytes()};
  // A file that is made longer ahead of its values has holes.
  if (platform::facts_of(address.file).bytes_on_disk >= size) found.proof = Survey::Proof::if_growing;
  layout.spec.shape.insert(layout.spec.shape.begin(), found.stored);
  found.values = make_dense_source(layout.spec, std::move(file), layout.offset, layout.order);
  return found;
}

ArraySpec frame_of(const ArraySpec& array) {
  if (array.rank() == 0) throw InputError("it is one number, and has no frames");
  return array.frame();
}

/// The leading frames of these whose coordinates go on evenly from the earlier ones.
Interval evenly_spaced(const Axis& axis, Interval frames) {
  const auto is_even_up_to = [&](Index frame) {
    return frame < std::ssize(axis.coordinates) &&
           (frame == 0 || even_step(slice_axes({axis}, {{.count = frame + 1}}).front()));
  };
  if (is_even_up_to(frames.end() - 1)) return frames;
  const auto all = std::views::iota(frames.begin, frames.end());
  return {frames.begin, *std::ranges::partition_point(all, is_even_up_to) - frames.begin};
}

/// It opens the file anew each time, so that it knows nothing stale and never stands in the writer's way.
class FileFeed final : public Feed {
 public:
  explicit FileFeed(Address address) : address_(std::move(address)), following_(address_.file) {}

  std::optional<FeedFormat> describe() override {
    has_changed();
    if (!attempt([&] { format_ = format_of(address_); })) return std::nullopt;
    if (format_ != InputFormat::raw && format_ != InputFormat::hdf5 && format_ != InputFormat::zarr)
      refuse(text("it is {}", format_name(format_)));
    Input input;
    if (!attempt([&] {
          input = open();
          frame_ = frame_of(input.source->spec());
        }) ||
        frame_.elements() == 0)
      return std::nullopt;
    address_ = input.address;
    if (format_ == InputFormat::zarr && !zarr::read_stream_state(address_)) refuse("it is a Zarr that no stream wrote");
    buffer_ = allocate_bytes(frames_per_block(frame_) * frame_.bytes());
    FeedFormat format{frame_, {}, address_, input.files};
    if (!attempt([&] { format.axes = axes_so_far(input); })) return std::nullopt;
    const Axis& first = format.axes.front();
    format.awaits_coordinates = format_ == InputFormat::hdf5 && first.coordinates.size() < 2 &&
                                (first.is_known() || input.source->spec().shape.front() < 2);
    if (!format.awaits_coordinates || !needs_even_coordinates_ || is_finishing()) return format;
    obstacle_ = "a stage needs the first two coordinates of its frames";
    return std::nullopt;
  }

  ConstBytes take() override {
    // The time stamp does not show what is written through a mapping, nor at once on a network.
    constexpr double kSecondsBetweenSurveys = 0.25;
    const bool is_due = has_changed() || is_behind_ || is_finishing() || now() - last_survey_ > kSecondsBetweenSurveys;
    if (front_.whole() == taken_ && is_due) {
      last_survey_ = now();
      do {
        if (!attempt([&] { survey(); })) return {};
      } while (is_finishing() && is_behind_ && front_.whole() == taken_);
      if (claimed_ < taken_) {
        throw RunError(text("{} had {}, and now has {}, so it has been cut or replaced", address_.describe(),
                            counted(taken_, "frame"), claimed_));
      }
    }
    Interval frames{taken_, std::min(front_.whole() - taken_, frames_per_block(frame_))};
    if (frames.size == 0 || !attempt([&] { read(frames); })) return {};
    if (needs_even_coordinates_) frames = with_even_coordinates(frames);
    if (frames.size == 0) return {};
    taken_ = frames.end();
    last_change_ = now();
    is_behind_ = true;
    return bytes_of(buffer_).first(frames.size * frame_.bytes());
  }

  [[nodiscard]] bool has_ended() const override { return is_closed_ && taken_ == claimed_; }

  [[nodiscard]] Leftovers leftovers() const override {
    Leftovers left;
    if (is_finishing() && !obstacle_.empty()) return {.failure = obstacle_};
    if (claimed_ > taken_) {
      left.warnings.push_back(
          text("from frame {} on, {} {}, so {} left out", taken_, address_.file.string(),
               is_finishing() ? "is partial or was never written" : "was unfinished or not yet taken",
               counted(claimed_ - taken_, "frame is", "frames are")));
    }
    if (const Index blank = front_.blank_frames(); blank > 0) {
      left.warnings.push_back(text("{} ends in {}, which may never have been written", address_.file.string(),
                                   counted(blank, "blank frame")));
    }
    if (stray_bytes_ > 0) {
      left.warnings.push_back(
          text("the last frame is partial, with {} of its {} bytes, and is left out", stray_bytes_, frame_.bytes()));
    }
    return left;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(
        text("cannot follow {}: {}; --follow takes HDF5, a raw file with --raw, a folder of frames, or "
             "another stream's result",
             address_.file.string(), cause));
  }

  /// What fails while a writer is at work may succeed a moment later.
  template <class Work>
  bool attempt(const Work& work) {
    try {
      work();
      obstacle_.clear();
    } catch (const std::runtime_error& error) {
      obstacle_ = error.what();
    }
    return obstacle_.empty();
  }

  bool has_changed() try {
    const std::string stamp = platform::facts_of(address_.file).written;
    if (std::exchange(stamp_, stamp) == stamp) return false;
    last_change_ = now();
    return true;
  } catch (const InputError&) {
    return false;  // The next survey says that the file is gone.
  }

  [[nodiscard]] Input open() const {
    if (format_ != InputFormat::raw) return open_incomplete_input(address_);
    return {.source = survey_raw_file(address_).values, .address = address_, .files = {address_.file}};
  }

  [[nodiscard]] Survey look() const {
    if (format_ == InputFormat::raw) return survey_raw_file(address_);
    if (format_ == InputFormat::hdf5) return hdf5::survey(address_, stored_);
    Survey found{.proof = Survey::Proof::certain};
    found.is_closed = zarr::read_stream_state(address_).value_or(StreamState{}).is_closed;
    found.values = open().source;
    found.stored = found.values->spec().shape.at(0);
    return found;
  }

  void survey() {
    const Survey found = look();
    claimed_ = found.values->spec().shape.front();
    stored_ = found.stored;
    stray_bytes_ = found.stray_bytes;
    is_closed_ = found.is_closed;
    is_behind_ = found.is_partial;
    if (claimed_ < taken_) return;
    front_.advance(found);
    if (front_.whole() == taken_ && is_finishing() && !found.is_partial) front_.conclude(found);
    // The writer may have stored a frame's last tile, and be about to store the others.
    constexpr std::chrono::milliseconds kTimeForOtherTiles(100);
    if (found.is_filled_in_tiles && front_.whole() > taken_) std::this_thread::sleep_for(kTimeForOtherTiles);
  }

  void read(Interval frames) {
    const auto read_values = [&] {
      const Input input = open();
      const ArraySpec& spec = input.source->spec();
      if (frame_of(spec) != frame_ || spec.shape.front() < frames.end())
        throw InputError(text("{} has become {}", address_.describe(), spec.describe()));
      Region region = whole(spec.shape);
      region.front() = frames;
      input.source->read(region, {buffer_.data(), region}, *executor_);
      if (needs_even_coordinates_) first_axis_ = axes_so_far(input).front();
    };
    format_ == InputFormat::hdf5 ? hdf5::read_beside_writer(address_, frames, is_finishing(), read_values)
                                 : read_values();
  }

  Interval with_even_coordinates(Interval frames) {
    frames = evenly_spaced(first_axis_, frames);
    if (frames.size > 0) return frames;
    // The writer may store a coordinate after its frame, in space that it has set aside.
    if (taken_ >= std::ssize(first_axis_.coordinates) || first_axis_.coordinates[taken_] == 0) {
      obstacle_ = text("frame {} has no coordinate that goes on evenly from those before, which a stage needs", taken_);
      return frames;
    }
    throw RunError(
        text("the coordinates along {} are no longer evenly spaced at frame {}, and a stage of the stream needs them "
             "so; run without --follow to process all frames",
             first_axis_.name, taken_));
  }

  Address address_;
  hdf5::Following following_;
  std::unique_ptr<Executor> executor_ = make_tbb_executor(available_threads());
  InputFormat format_ = InputFormat::raw;
  ArraySpec frame_;
  Buffer buffer_;
  /// As it was when frames were last read, if its coordinates are needed.
  Axis first_axis_;
  FillFront front_{*executor_};
  /// In frames: what has been delivered, what has storage, and what the file says it has.
  Index taken_ = 0;
  Index stored_ = 0;
  Index claimed_ = 0;
  Index stray_bytes_ = 0;
  bool is_closed_ = false;
  /// Whether a survey may find more, even if the file has not changed.
  bool is_behind_ = true;
  std::string stamp_;
  double last_survey_ = 0;
};

}  // namespace

std::vector<Axis> axes_so_far(const Input& input) {
  std::vector<Axis> axes = input.axes;
  axes.resize(input.source->spec().rank());
  if (!axes.at(0).is_known() && format_of(input.address) == InputFormat::hdf5)
    axes.front() = hdf5::first_axis_so_far(input.address);
  return axes;
}

std::unique_ptr<Feed> make_file_feed(const Address& address) { return std::make_unique<FileFeed>(address); }

}  // namespace refocal
