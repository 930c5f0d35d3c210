#include "io/live/growing_result.hpp"

#include <algorithm>
#include <limits>

#include "engine/core/slice.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/paths.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "io/output_formats.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

const GrowingFormat& growth_of(const ResultOrder& order) {
  const GrowingFormat* const growth = output_format_for(order.address.file).growth();
  const std::string cause = growth != nullptr ? growth->obstacle(order)
                                              : "that format cannot grow; end the name in .h5 or .zarr, and convert "
                                                "the result later with a pipeline that has no stage";
  if (growth != nullptr && cause.empty()) return *growth;
  throw InputError(text("cannot write a stream to {}: {}", order.address.file.string(), cause));
}

/// A free name beside the target, under which the result is laid out. What is left there goes with it.
class Draft final : public Interface {
 public:
  explicit Draft(const OutputTarget& target)
      : path_(platform::create_unique_file(target.path().parent_path(), platform::kTemporaryPrefix)) {
    fs::remove(path_);
  }

  ~Draft() override {
    platform::remove_tree(path_);
    platform::remove_tree(fs::path(path_) += "-replaced");  // A folder that the result has replaced.
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace

void GrowingResult::check_early(const Address& address, const ResultForm& form, const OutputRules& rules) {
  growth_of({.address = address, .form = form});
  const OutputTarget target(address.file, rules, [](const fs::path&) {}, output_format_for(address.file).target_kind());
  target.check();
  const Draft trial(target);
}

GrowingResult::GrowingResult(ResultOrder order, Rules rules)
    : order_(std::move(order)),
      rules_(std::move(rules)),
      format_(output_format_for(order_.address.file)),
      addresses_(format_.place(order_)),
      target_(order_.address.file, rules_.output, format_.guard(order_), format_.target_kind()),
      executor_(make_tbb_executor(available_threads())) {
  order_.address = addresses_.front();
  growth_of(order_);
  target_.check();
}

void GrowingResult::lay_out(const fs::path& path) {
  files_ = growth_of(order_).lay_out(path, order_);
  files_->open(path, false);
  for (const GrowingArray& array : files_->arrays()) {
    const std::optional<std::size_t> axis = growing_axis(array.spec.shape);
    const Index runs = element_count(array.spec.shape, 0, axis.value_or(0));
    tracks_.push_back({array, runs, frame_bytes(array.spec) / runs});
    if (axis) continue;
    // A lone number is there before it is known. With all bits set it is NaN.
    const std::vector unknown(array.spec.bytes(), std::byte{0xFF});
    files_->write(tracks_.size() - 1, 0, std::array{ConstBytes(unknown)}, *executor_);
  }
  checkpoint(false);
}

std::vector<std::string> GrowingResult::create() {
  const Draft draft(target_);
  lay_out(draft.path());
  try {
    target_.publish(draft.path());
  } catch (const LeftUnnamed&) {
    target_.check();  // It says why, without the promise to keep a result that has no frames.
    throw;
  }
  files_->open(target_.path(), rules_.output.sync);
  checkpoints_.emplace([this] {
    try {
      checkpoint(false);
      if (rules_.on_checkpoint) rules_.on_checkpoint();
    } catch (const std::exception&) {
      const std::lock_guard lock(mutex_);
      has_failed_ = true;
      if (!checkpoint_error_) checkpoint_error_ = std::current_exception();
    }
    return rules_.checkpoint_seconds;
  });
  return files_->attributes_left_out();
}

Index GrowingResult::free_bytes() const {
  return platform::free_space(target_.path().parent_path()).value_or(std::numeric_limits<Index>::max());
}

bool GrowingResult::append_sparing(Index spared_bytes, std::size_t array, const std::byte* values, Index frames) {
  const Index room = free_bytes() - spared_bytes;
  const Index fitting = std::clamp<Index>(room / frame_bytes(tracks_.at(array).array.spec), 0, frames);
  append_first(fitting, array, values, frames);
  return fitting == frames;
}

void GrowingResult::append_first(Index wanted, std::size_t array, const std::byte* values, Index frames) {
  {
    const std::lock_guard lock(mutex_);
    if (checkpoint_error_) std::rethrow_exception(checkpoint_error_);
    has_failed_ = true;  // This stays if the write throws.
    add_frames(wanted, array, values, frames);
    has_failed_ = false;
  }
  if (checkpoints_) checkpoints_->request();
}

void GrowingResult::add_frames(Index wanted, std::size_t array, const std::byte* values, Index frames) {
  Track& track = tracks_.at(array);
  const Index per_chunk = track.array.frames_per_chunk;
  const Index chunk_bytes = track.runs * per_chunk * track.run_bytes;
  for (Index done = 0; done < wanted;) {
    const Index place = track.appended % per_chunk;
    // Most chunks lie in the block as they are to be stored, and are not copied.
    if (const Index count = (wanted - done) / per_chunk; track.runs == 1 && place == 0 && count > 0) {
      std::vector<ConstBytes> chunks;
      for (Index i = 0; i < count; ++i)
        chunks.emplace_back(values + done * track.run_bytes + i * chunk_bytes, chunk_bytes);
      try {
        files_->write(array, track.appended / per_chunk, chunks, *executor_);
      } catch (const std::runtime_error&) {
        track.stored = std::max(track.stored, files_->chunks_written(array) * per_chunk);
        throw;
      }
      track.stored = track.appended += count * per_chunk;
      done += count * per_chunk;
      continue;
    }
    if (place == 0) track.chunk.assign(chunk_bytes, std::byte{});
    const Index count = std::min(wanted - done, per_chunk - place);
    for (Index run = 0; run < track.runs; ++run) {
      std::copy_n(values + (run * frames + done) * track.run_bytes, count * track.run_bytes,
                  track.chunk.data() + (run * per_chunk + place) * track.run_bytes);
    }
    track.appended += count;
    done += count;
    if (place + count == per_chunk) store_chunk(array);
  }
}

void GrowingResult::store_chunk(std::size_t array) {
  Track& track = tracks_[array];
  if (track.stored == track.appended) return;
  files_->write(array, track.stored / track.array.frames_per_chunk, std::array{ConstBytes(track.chunk)}, *executor_);
  track.stored = track.appended;
}

void GrowingResult::complete_axes(std::size_t output, std::vector<Axis> axes, bool is_cut_short) {
  checkpoints_.reset();
  for (std::size_t array = 0; array < tracks_.size(); ++array) {
    if (tracks_[array].array.coordinates_of != output) continue;
    const Index frames = tracks_[output].appended;
    Axis& along = axes.at(growing_axis(tracks_[output].array.spec.shape).value_or(0));
    if (is_cut_short && std::ssize(along.coordinates) > frames)
      along = slice_axes({along}, {{.count = frames}}).front();
    const std::vector<double>& at = along.coordinates;
    if (std::ssize(at) != frames) return;
    append(array, as_bytes(std::span(at)).data(), std::ssize(at));
    files_->describe_axes(output, axes);
  }
}

void GrowingResult::count_input(Index taken, Index dropped) {
  taken_ = taken;
  dropped_ = dropped;
}

void GrowingResult::check() const {
  const std::lock_guard lock(mutex_);
  if (checkpoint_error_) std::rethrow_exception(checkpoint_error_);
}

void GrowingResult::checkpoint(bool is_last) {
  Shape lengths;
  {
    const std::lock_guard lock(mutex_);
    for (std::size_t array = 0; array < tracks_.size(); ++array) {
      if (!has_failed_) {
        has_failed_ = true;
        store_chunk(array);
        has_failed_ = false;
      }
      lengths.push_back(tracks_[array].stored);
    }
  }
  files_->publish(lengths, {taken_, dropped_, is_last});
  const std::lock_guard lock(mutex_);
  for (std::size_t array = 0; array < tracks_.size(); ++array) tracks_[array].published = lengths[array];
}

void GrowingResult::close() {
  checkpoints_.reset();
  check();
  checkpoint(true);
}

void GrowingResult::salvage() noexcept {
  checkpoints_.reset();
  // If the first try cannot store the last chunks, the second goes without them.
  for (int attempt = 0; attempt < 2 && !tracks_.empty(); ++attempt) {
    try {
      return checkpoint(false);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the checkpoint before still holds.
    }
  }
}

Index GrowingResult::published(std::size_t array) const {
  const std::lock_guard lock(mutex_);
  return array < tracks_.size() ? tracks_[array].published : 0;
}

}  // namespace refocal
