#include "api/caller_stream.hpp"

#include <nlohmann/json.hpp>

#include "api/job.hpp"
#include "engine/backends/cuda/caller.hpp"
#include "engine/core/text.hpp"
#include "runner/report.hpp"

namespace refocal::api {
namespace {

static_assert(REFOCAL_STREAM_FINISHED == static_cast<int>(LiveJob::State::finished) &&
              REFOCAL_STREAM_IDLE == static_cast<int>(LiveJob::State::idle) &&
              REFOCAL_STREAM_READY == static_cast<int>(LiveJob::State::ready));

/// A block that is not dense in memory goes through a buffer of about this size.
constexpr Index kGatheredBytes = 4 * kMiB;

bool is_dense(const refocal_array& array) { return array.memory != REFOCAL_CALLBACK && array.imaginary == nullptr; }

std::vector<std::string> names_of(const LoweredPipeline& lowered) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < lowered.lowering.outputs.size(); ++index)
    names.push_back(lowered.output_name(index));
  for (const ReadingArray& reading : lowered.lowering.readings) names.push_back(reading.name);
  return names;
}

/// The arrays that were lent to the pipeline are read while the stream opens, so the caller's work on them must be
/// done.
StreamLowering when_arrays_are_ready(LoweredPipeline& lowered) {
  for (const auto& named : lowered.document.arrays) {
    const std::optional<int> gpu = named.second.gpu();
    if (!gpu) continue;
    const DeviceChoice& choice = lowered.settings.device;
    if (choice.backend == Backend::cpu || *gpu != (choice.gpus.empty() ? 0 : choice.gpus.front()))
      throw InputError(text("an array on cuda:{} cannot be part of a stream on another device", *gpu));
    cuda::wait_for_caller(*gpu);
  }
  return {std::move(lowered.lowering), std::move(lowered.ending)};
}

}  // namespace

CallerArray frame_of_stream(refocal_array frame, refocal_order order) {
  if (frame.memory != REFOCAL_DEVICE) {
    static std::byte unread{};
    frame.memory = REFOCAL_HEAP;
    frame.data = &unread;
    frame.imaginary = nullptr;
  }
  const CallerArray checked(frame, order, "the frame");
  const bool is_number = order == REFOCAL_COLUMN_MAJOR && checked.spec().elements() == 1;
  return is_number ? checked.seen_as({{}, checked.spec().dtype}) : checked;
}

CallerStream::CallerStream(LoweredPipeline lowered, CallerMonitor& monitor)
    : order_(lowered.order),
      names_(names_of(lowered)),
      run_(when_arrays_are_ready(lowered), lowered.settings, monitor),
      ready_(names_.size()) {
  lowered.files.close();
}

StreamRun& CallerStream::run() {
  if (run_.engine().was_reset()) throw RunError("the GPU has been reset since this stream was opened");
  return run_;
}

Index CallerStream::count_frames(const CallerArray& array, ArraySpec frames, std::size_t axis,
                                 const std::string& role) const {
  frames.shape[axis] = 1;
  frames.shape[axis] = array.spec().elements() / frames.elements();
  if (array.fits(frames)) return frames.shape[axis];
  const bool is_column_major = order_ == REFOCAL_COLUMN_MAJOR;
  std::vector<std::string> wanted;
  for (const Index extent : frames.shape) wanted.push_back(wanted.size() == axis ? "N" : std::to_string(extent));
  if (is_column_major) std::ranges::reverse(wanted);
  throw InputError(text("{} must be {} {}, for any number N of frames, not {} {}", role, join(wanted, " x "),
                        frames.dtype.name(), Origin{.column_major = is_column_major}.show(array.spec().shape),
                        array.spec().dtype.name()));
}

MemoryKind CallerStream::make_reachable(const CallerArray& array, void* cuda_stream) const {
  const std::optional<int> gpu = array.gpu();
  if (!gpu) return MemoryKind::pageable;
  Device& device = run_.engine().device();
  if (device.id() != name_gpus({*gpu}))
    throw InputError(text("an array on cuda:{} cannot be processed on {}", *gpu, device.id()));
  device.activate();
  cuda::wait_for_callers_stream(cuda_stream);
  return MemoryKind::device;
}

Index CallerStream::push(const refocal_array& block, Index first, void* cuda_stream, double seconds) {
  const CallerArray array(block, order_, "the block");
  ArraySpec spec = run_.lowering().input();
  const Index frame_bytes = spec.bytes() / spec.shape.front();
  const Index count = spec.shape.front() = count_frames(array, spec, 0, "a block");
  if (first < 0 || first > count)
    throw InputError(text("a block of {} cannot have {} taken", counted(count, "frame"), first));
  if (is_dense(block)) {
    const MemoryKind kind = make_reachable(array, cuda_stream);
    return first +
           run().push(static_cast<const std::byte*>(block.data) + first * frame_bytes, count - first, seconds, kind);
  }
  const std::unique_ptr<Source> source = array.seen_as(spec).source();
  const Index at_once = std::min(ceil_div(kGatheredBytes, frame_bytes), count - first);
  const Buffer gathered = allocate_bytes(at_once * frame_bytes);
  for (Region part = whole(spec.shape); first < count; seconds = 0) {
    part.front() = {first, std::min(at_once, count - first)};
    source->read(part, {gathered.data(), part}, run_.engine().executor());
    first += run().push(gathered.data(), part.front().size, seconds);
    if (first < part.front().end()) break;
  }
  return first;
}

refocal_stream_state CallerStream::wait(double seconds) {
  const LiveJob::State state = run().wait(seconds);
  std::ranges::transform(run_.ready(), ready_.begin(), &Interval::size);
  return static_cast<refocal_stream_state>(state);
}

const StreamOutput& CallerStream::output_at(int index) const {
  if (index < 0 || index >= std::ssize(names_))
    throw InputError(
        text("the stream has {}, and none has the index {}", counted(std::ssize(names_), "output"), index));
  return run_.outputs()[index];
}

CallerStream::Ready CallerStream::output(int index) const {
  const StreamOutput& output = output_at(index);
  int axis = -1;
  if (output.axis)
    axis = static_cast<int>(order_ == REFOCAL_COLUMN_MAJOR ? output.spec.rank() - *output.axis : *output.axis);
  return {names_[index].c_str(), to_caller(output.block(ready_[index]), order_), axis, ready_[index]};
}

void CallerStream::pull(int index, const refocal_array* into, void* cuda_stream) {
  const StreamOutput& output = output_at(index);
  if (into == nullptr) return run().take(index, std::exchange(ready_[index], 0), nullptr);
  const std::string role = "the array for " + names_[index];
  const CallerArray array(*into, order_, role);
  const Index frames = output.axis ? count_frames(array, output.spec, *output.axis, role) : 1;
  const ArraySpec spec = output.block(frames);
  const CallerArray target = expect_array(*into, order_, role, spec);
  if (frames > ready_[index])
    throw InputError(text("{} has room for {}, but {} are ready", role, counted(frames, "frame"), ready_[index]));
  if (is_dense(*into)) {
    run().take(index, frames, into->data, make_reachable(target, cuda_stream));
    ready_[index] -= frames;
  } else if (frames > 0) {
    const Buffer dense = allocate_bytes(spec.bytes());
    run().take(index, frames, dense.data());
    ready_[index] -= frames;
    target.sink()->write({dense.data(), whole(spec.shape)}, run_.engine().executor());
  }
}

std::string CallerStream::report() const {
  Json json = run_.describe();
  json["has_named_outputs"] = std::ranges::any_of(run_.lowering().outputs, &Lowering::Output::is_stored_by_name);
  return to_text(json);
}

}  // namespace refocal::api
