#pragma once

#include "api/lowered_pipeline.hpp"
#include "runner/stream_run.hpp"

namespace refocal::api {

/// What a refocal_stream is. Its methods do what the C functions of their names say.
class CallerStream {
 public:
  /// What an output has ready.
  struct Ready {
    const char* name;
    refocal_array array;
    int axis;
    Index frames;
  };

  CallerStream(LoweredPipeline lowered, CallerMonitor& monitor);

  Index push(const refocal_array& block, Index first, void* cuda_stream, double seconds);
  void close() { run().close(); }
  refocal_stream_state wait(double seconds);

  [[nodiscard]] Index output_count() const { return std::ssize(run_.lowering().outputs); }
  [[nodiscard]] Index reading_count() const { return std::ssize(run_.lowering().readings); }
  [[nodiscard]] Ready output(int index) const;
  void pull(int index, const refocal_array* into, void* cuda_stream);

  [[nodiscard]] const std::string& why_no_gpu() const { return run_.engine().why_no_gpu(); }
  [[nodiscard]] std::string report() const;

 private:
  /// Throws RunError if the caller has reset the GPU.
  StreamRun& run();
  [[nodiscard]] const StreamOutput& output_at(int index) const;
  /// The number of such frames in the array, whose own `axis` counts them. Throws InputError if it holds anything else.
  [[nodiscard]] Index count_frames(const CallerArray& array, ArraySpec frames, std::size_t axis,
                                   const std::string& role) const;
  /// Waits for the caller's work on an array that is on a GPU.
  MemoryKind make_reachable(const CallerArray& array, void* cuda_stream) const;

  refocal_order order_;
  std::vector<std::string> names_;
  StreamRun run_;
  /// The frames that each output had at the last wait, so that those of one chunk are pulled together.
  Shape ready_;
};

/// Describes one frame, which need have no data unless it is on a GPU.
CallerArray frame_of_stream(refocal_array frame, refocal_order order);

}  // namespace refocal::api
