#pragma once

#include "ops/box_axis.hpp"
#include "pipeline/graph_builder.hpp"

namespace refocal {

enum class Pad : std::uint8_t { automatic, none, zero, replicate };

/// Takes frames to their padded spectra, and back.
class Padding {
 public:
  /// `size` is that of the spectra. With `one_plane`, all frames go to one distance.
  Padding(GraphBuilder& builder, Pad pad, Shape frame, Shape size, bool one_plane);

  /// Does all that leaves the array padded along at most one axis, which is what is best stored between passes.
  ArrayId begin_spectra(ArrayId frames);
  /// Does what begin_spectra has left, in steps of one input each.
  [[nodiscard]] ArrayId finish_spectra(ArrayId begun) const;
  [[nodiscard]] ArrayId back_to_frames(ArrayId spectra) const;

  /// Whether the transforms along y are left out, for a column filter to do.
  [[nodiscard]] bool leaves_columns() const { return leaves_columns_; }

  /// Each frame's level, which its spectrum lacks.
  [[nodiscard]] std::optional<ArrayId> background() const { return background_; }

  /// Where the frame lies along y (0) or x (1) of the padded one.
  [[nodiscard]] BoxAxis frame_along(std::size_t side) const;

 private:
  [[nodiscard]] std::size_t y_axis(ArrayId array) const { return builder_.spec(array).rank() - 2; }
  [[nodiscard]] bool is_large() const;

  /// These are for the words other than "auto".
  [[nodiscard]] ArrayId reframe(ArrayId array, const char* verb, const std::vector<std::size_t>& axes,
                                const Shape& sizes, Boundary boundary) const;
  [[nodiscard]] ArrayId pad_and_transform(ArrayId array, const std::vector<std::size_t>& axes) const;
  [[nodiscard]] ArrayId transform_and_crop(ArrayId array, const std::vector<std::size_t>& axes) const;

  GraphBuilder& builder_;
  Pad pad_;
  Shape frame_;
  Shape size_;
  bool leaves_columns_;
  std::optional<ArrayId> background_;
};

}  // namespace refocal
