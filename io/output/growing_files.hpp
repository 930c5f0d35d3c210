#pragma once

// The files of a stream's result. Each array grows along one axis, a chunk at a time, and readers see only what has
// been published. They are a sound result at every moment.

#include "engine/core/executor.hpp"
#include "io/common/stream_state.hpp"
#include "io/output/content.hpp"

namespace refocal {

/// The axis along which an array grows: the one without a length as yet. A lone number has none.
std::optional<std::size_t> growing_axis(const Shape& shape);

/// The size of what one step along that axis adds, or that of the lone number.
Index frame_bytes(ArraySpec spec);

/// A storage chunk of whole frames, which holds several if they are small.
Shape growing_chunk(const ArraySpec& spec);

/// Whether the output's growing axis is known, so that its coordinates are still to come.
bool has_growing_coordinates(const OutputArray& output);

struct GrowingArray {
  ArraySpec spec;
  Index frames_per_chunk = 1;
  /// If these are the coordinates along an output's growing axis, this is that output.
  std::optional<std::size_t> coordinates_of;
};

/// One thread may write while another publishes. Failures throw RunError.
class GrowingFiles : public Interface {
 public:
  /// The outputs, then the readings, and then the coordinates.
  [[nodiscard]] virtual std::vector<GrowingArray> arrays() const = 0;
  [[nodiscard]] virtual std::vector<std::string> attributes_left_out() const { return {}; }

  /// Opens the files where they have been moved to. With `sync`, what is published also outlasts a power cut.
  virtual void open(const std::filesystem::path& path, bool sync) = 0;

  /// Writes whole chunks, from number `first` on. That is the next one, or the last one again with more frames in it.
  virtual void write(std::size_t array, Index first, std::span<const ConstBytes> chunks, Executor& executor) = 0;
  /// How many chunks from the start have been written. Those before the one that a write failed at count.
  [[nodiscard]] virtual Index chunks_written(std::size_t array) const = 0;

  /// Notes the final axes of an output, where the format describes them apart from their coordinates.
  virtual void describe_axes(std::size_t /*output*/, const std::vector<Axis>& /*axes*/) {}

  /// Lets readers see this many frames of each array. Once the state is closed, no call may follow.
  virtual void publish(const Shape& lengths, const StreamState& state) = 0;
};

/// How a format stores the result of a stream. In an order, each array has no length along the axis that grows, and
/// that axis has no coordinates.
class GrowingFormat : public Interface {
 public:
  /// Why such a result cannot grow, and what to do. It is empty if it can. The order may lack its outputs.
  [[nodiscard]] virtual std::string obstacle(const ResultOrder& /*order*/) const { return {}; }

  /// Makes a result without frames at `path`.
  [[nodiscard]] virtual std::unique_ptr<GrowingFiles> lay_out(const std::filesystem::path& path,
                                                              const ResultOrder& order) const = 0;
};

}  // namespace refocal
