#pragma once

#include "ops/box_axis.hpp"
#include "pipeline/graph_builder.hpp"

namespace refocal {

enum class Pad : std::uint8_t { automatic, none, zero, replicate };

/// Takes the current array from frames to their padded spectra, and back.
class Padding {
 public:
  /// `size` is that of the spectra. With `one_plane`, all frames go to one distance.
  Padding(GraphBuilder& builder, Pad pad, Shape size, bool one_plane);

  /// Does all that leaves the array padded along at most one axis, which is what is best stored between passes.
  void begin_spectra();
  /// Does the rest, in steps of one input each.
  void finish_spectra();
  void back_to_frames();

  /// If so, the transforms along y are left out, for a column filter to do.
  [[nodiscard]] bool leaves_columns() const { return leaves_columns_; }

  /// Each frame's level, which its spectrum lacks.
  [[nodiscard]] std::optional<ArrayId> background() const { return background_; }

  /// Where the frame lies along y (0) or x (1) of the padded one.
  [[nodiscard]] BoxAxis frame_along(std::size_t side) const;

 private:
  [[nodiscard]] std::size_t y_axis() const { return builder_.spec().rank() - 2; }
  [[nodiscard]] bool is_large() const;

  /// These are for the words other than "auto".
  void reframe(const char* verb, const std::vector<std::size_t>& axes, const Shape& sizes, Boundary boundary);
  void pad_and_transform(const std::vector<std::size_t>& axes);
  void transform_and_crop(const std::vector<std::size_t>& axes);

  GraphBuilder& builder_;
  Pad pad_;
  Shape frame_;
  Shape size_;
  bool leaves_columns_;
  std::optional<ArrayId> background_;
};

}  // namespace refocal
