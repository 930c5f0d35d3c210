#pragma once

#include <atomic>
#include <exception>
#include <mutex>

#include "io/live/periodic_task.hpp"
#include "io/output/format.hpp"
#include "io/output/growing_files.hpp"

namespace refocal {

/// The result of a stream, which has its name from the first frame on. Frames are appended to it, and a thread makes
/// checkpoints, each of which shows them to readers. Nothing here ever removes it.
class GrowingResult final : public Interface {
 public:
  struct Rules {
    OutputRules output;
    /// The least time between two checkpoints.
    double checkpoint_seconds = 0;
    /// It is called on the checkpoints' thread after each, and must not throw.
    std::function<void()> on_checkpoint;
  };

  /// Throws InputError if no result could grow at this address. It needs no content, so it can come before any wait.
  static void check_early(const Address& address, const ResultForm& form, const OutputRules& rules);

  /// The order is as GrowingFormat takes it. This writes nothing, and throws InputError.
  GrowingResult(ResultOrder order, Rules rules);

  /// Where each output will be found. The main one comes first.
  [[nodiscard]] const std::vector<Address>& addresses() const { return addresses_; }

  /// Makes the files, and returns the names of the input's attributes that could not be copied.
  std::vector<std::string> create();

  /// `array` counts the outputs and then the readings. The values are a dense block with this many frames along its
  /// growing axis. Throws RunError, also for a checkpoint that has failed.
  void append(std::size_t array, const std::byte* values, Index frames) { append_first(frames, array, values, frames); }
  /// Appends only as many of the frames as leave `spared_bytes` of the disk free, and returns whether that was all.
  bool append_sparing(Index spared_bytes, std::size_t array, const std::byte* values, Index frames);

  /// What its disk has left. One that does not say is taken to have no limit.
  [[nodiscard]] Index free_bytes() const;

  /// Gives an output the axes that are known only at the end, if they suit its length. One that was cut short takes
  /// their start.
  void complete_axes(std::size_t output, std::vector<Axis> axes, bool is_cut_short);

  /// Any thread may call it. The counts go into the next checkpoint.
  void count_input(Index taken, Index dropped);
  [[nodiscard]] Index frames_taken() const { return taken_; }

  /// Throws the error of a checkpoint that has failed.
  void check() const;

  /// Makes the last checkpoint, which says that nothing more will come.
  void close();

  /// After a failure, this publishes what it still can.
  void salvage() noexcept;

  /// The frames of an array that readers can see.
  [[nodiscard]] Index published(std::size_t array) const;

 private:
  /// An array, with the frames of its last chunk.
  struct Track {
    GrowingArray array;
    /// A block is this many runs, each with all of its frames, of `run_bytes` for each frame.
    Index runs = 1;
    Index run_bytes = 0;
    std::vector<std::byte> chunk;
    /// In frames.
    Index appended = 0;
    Index stored = 0;
    Index published = 0;
  };

  void lay_out(const std::filesystem::path& path);
  void append_first(Index wanted, std::size_t array, const std::byte* values, Index frames);
  void add_frames(Index wanted, std::size_t array, const std::byte* values, Index frames);
  void store_chunk(std::size_t array);
  void checkpoint(bool is_last);

  ResultOrder order_;
  Rules rules_;
  const OutputFormat& format_;
  std::vector<Address> addresses_;
  OutputTarget target_;
  std::unique_ptr<Executor> executor_;
  std::unique_ptr<GrowingFiles> files_;
  /// It guards the tracks, and is held while the files are written.
  mutable std::mutex mutex_;
  std::vector<Track> tracks_;
  bool has_failed_ = false;
  std::exception_ptr checkpoint_error_;
  std::atomic<Index> taken_ = 0;
  std::atomic<Index> dropped_ = 0;
  std::optional<PeriodicTask> checkpoints_;
};

}  // namespace refocal
