#pragma once

#include <nlohmann/json_fwd.hpp>

#include "runner/closing_run.hpp"

namespace refocal {

/// One of a stream's results or readings.
struct StreamOutput {
  /// It may be empty for the main result.
  std::string name;
  /// Its extent along `axis` is 0.
  ArraySpec spec;
  /// The axis along which its blocks join. An output without one comes once and whole, as a mean of all frames does.
  std::optional<std::size_t> axis;
  /// That along `axis` has only its first two coordinates, if it has any. The others follow evenly. A result
  /// that is made on closing has none there before, and then all.
  std::vector<Axis> axes;
  bool is_reading = false;
  /// Only a reading has one.
  std::string unit;
  /// Whether it may be made on closing. Its shape and axes are settled only when it comes.
  bool is_provisional = false;

  /// The type and shape of a block of this many frames.
  [[nodiscard]] ArraySpec block(Index frames) const;
  /// The axes of the block that has these frames, each with all of its coordinates.
  [[nodiscard]] std::vector<Axis> axes_of(Interval frames) const;
};

/// The next frames of one output, dense in the host's memory.
struct ResultBlock {
  /// Where they lie along the output's axis. An output without one counts as a single frame.
  Interval frames;
  ArraySpec spec;
  Buffer data;
};

/// A pipeline that runs on frames as they come. It has an engine of its own, and works on its first device.
/// One thread may push and close while another pulls. Destroying it abandons what is under way.
class StreamRun final : public Interface {
 public:
  /// Takes what Pipeline::lower_stream gives, and computes all that depends on no frame. Throws InputError if the
  /// caps are too small. The monitor is told nothing, but can stop the set-up by throwing.
  StreamRun(StreamLowering lowered, const EngineSettings& settings, Monitor& monitor);

  /// Its shapes have a nominal length along the endless axis.
  [[nodiscard]] const Lowering& lowering() const { return lowering_; }
  [[nodiscard]] const Engine& engine() const { return engine_; }
  /// The lowering's outputs, and then its readings.
  [[nodiscard]] const std::vector<StreamOutput>& outputs() const { return outputs_; }
  [[nodiscard]] const LivePlan& plan() const { return job_.plan(); }

  /// These do as LiveJob's, for `outputs`.
  Index push(const void* frames, Index count, double seconds, MemoryKind kind = MemoryKind::pageable) {
    return closing_ ? closing_->push(frames, count, seconds, kind) : job_.push(frames, count, seconds, kind);
  }
  void close() { job_.close(); }
  LiveJob::State wait(double seconds);
  [[nodiscard]] std::vector<Interval> ready() const { return closing_ ? closing_->ready() : job_.ready(); }
  void take(std::size_t output, Index count, void* to, MemoryKind kind = MemoryKind::pageable) {
    closing_ ? closing_->take(output, count, to, kind) : job_.take(output, count, to, kind);
  }
  [[nodiscard]] bool is_finished() const { return closing_ ? closing_->is_finished() : job_.is_finished(); }

  /// Waits this long at most for results, and returns all that are ready: a block for each output, of which some may
  /// have no frames. Returns no blocks if the time is up or the stream is finished. Throws what stopped the stream.
  std::vector<ResultBlock> pull(double seconds);

  /// What the steps noticed in the data, once the stream is finished.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// The one among those that says that the results on closing lack the last frames. It is empty if they have all.
  [[nodiscard]] std::string loss() const { return closing_ ? closing_->loss() : std::string(); }
  /// The device, the memory, the outputs and the frames so far, under the keys of a run's report.
  [[nodiscard]] nlohmann::ordered_json describe() const;

 private:
  Lowering lowering_;
  Engine engine_;
  LiveJob job_;
  std::unique_ptr<ClosingRun> closing_;
  /// The pulling thread holds it to change the outputs, which `describe` may read on another.
  mutable std::mutex mutex_;
  std::vector<StreamOutput> outputs_;
};

}  // namespace refocal
