#pragma once

#include "apps/refocal/request.hpp"
#include "io/live/feed.hpp"
#include "runner/stream_run.hpp"

namespace refocal::app {

/// A pipeline that is set up for a feed's frames, and what its result will hold. Making it takes no frame.
class StreamRequest {
 public:
  /// Scratch files go beside the output, unless the recipe says where. Throws InputError.
  StreamRequest(const Recipe& recipe, FeedFormat format, const Address& output);

  [[nodiscard]] StreamRun& run() { return run_; }
  [[nodiscard]] const StreamRun& run() const { return run_; }
  [[nodiscard]] const FeedFormat& format() const { return format_; }
  [[nodiscard]] const FileLoader& loader() const { return loader_; }

  /// As GrowingResult takes it. Throws InputError.
  [[nodiscard]] ResultOrder order(const Address& output, const RunArguments& arguments) const;

  /// The outputs of a run on the first `frames` of the input as it is now. There are none if its first axis has no
  /// coordinates.
  [[nodiscard]] std::vector<Lowering::Output> final_outputs(Index frames) const;

  /// Whether the first axis was evenly spaced on opening, as the stages take it to be, and is not over these frames.
  [[nodiscard]] bool has_become_uneven(Index frames) const;

  /// The axis along which an output grows in the file.
  [[nodiscard]] std::size_t stored_axis(std::size_t output) const { return stored_axes_[output]; }

 private:
  [[nodiscard]] std::vector<Lowering::Output> outputs_with_named_axes() const;

  const Recipe& recipe_;
  FeedFormat format_;
  FileLoader loader_;
  StreamRun run_;
  std::vector<std::size_t> stored_axes_;
};

/// Whether the pipeline works with even coordinates along the first axis, and not without.
bool needs_coordinates(const Recipe& recipe, const FeedFormat& format);

}  // namespace refocal::app
