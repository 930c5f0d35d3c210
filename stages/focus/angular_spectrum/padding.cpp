#include "stages/focus/angular_spectrum/padding.hpp"

#include "engine/core/text.hpp"
#include "ops/fft/column_filter.hpp"
#include "ops/fft/framed_transform.hpp"
#include "ops/fft/transform_axes.hpp"
#include "ops/layout/reframe.hpp"
#include "stages/focus/angular_spectrum/background.hpp"

namespace refocal {

Padding::Padding(GraphBuilder& builder, Pad pad, Shape frame, Shape size, bool one_plane)
    : builder_(builder),
      pad_(pad),
      frame_(std::move(frame)),
      size_(std::move(size)),
      leaves_columns_(pad != Pad::automatic && one_plane && is_large() &&
                      suits_column_filter({size_, {builder.precision, true}})) {}

/// Large frames take one axis at a time. Small ones would lose by the further launches.
bool Padding::is_large() const { return element_count(size_) >= Index{1} << 18; }

BoxAxis Padding::frame_along(std::size_t side) const {
  return {pad_ == Pad::automatic ? 0 : (size_[side] - frame_[side]) / 2, frame_[side], size_[side]};
}

ArrayId Padding::begin_spectra(ArrayId frames) {
  const std::size_t y = y_axis(frames);
  if (pad_ != Pad::automatic) {
    const ArrayId fields = builder_.to_complex(frames);
    if (!is_large()) return pad_and_transform(fields, {y, y + 1});
    const ArrayId rows = pad_and_transform(fields, {y + 1});
    return pad_ == Pad::none ? pad_and_transform(rows, {y}) : rows;
  }
  const ArrayId fields = builder_.to_working(frames);
  background_ = add_border_mean(builder_.graph, fields);
  const ArrayId rest = subtract_background(builder_.graph, fields, *background_);
  const std::string name = text("FFT {}, from {}", size_[1], frame_[1]);
  return builder_.apply(make_framed_rows(name, builder_.spec(rest), FftKind::forward, size_[1], size_[1]), {rest});
}

ArrayId Padding::finish_spectra(ArrayId begun) const {
  const std::size_t y = y_axis(begun);
  if (pad_ != Pad::automatic) return pad_ != Pad::none && is_large() ? pad_and_transform(begun, {y}) : begun;
  if (size_[0] <= 1) return begun;
  return builder_.apply(make_framed_transform(builder_.spec(begun), y, FftKind::forward, size_[0], size_[0]), {begun});
}

ArrayId Padding::back_to_frames(ArrayId spectra) const {
  const std::size_t y = y_axis(spectra);
  if (!background_)
    return is_large() ? transform_and_crop(transform_and_crop(spectra, {y}), {y + 1})
                      : transform_and_crop(spectra, {y, y + 1});
  ArrayId rows = spectra;
  if (size_[0] > 1)
    rows = builder_.apply(make_framed_transform(builder_.spec(rows), y, FftKind::inverse, size_[0], frame_[0]), {rows});
  const std::string name = text("inverse FFT {}, to {}", size_[1], frame_[1]);
  const ArrayId rest =
      builder_.apply(make_framed_rows(name, builder_.spec(rows), FftKind::inverse, size_[1], frame_[1]), {rows});
  return restore_background(builder_.graph, rest, *background_);
}

/// Centres these axes in the sizes that `sizes` has for the last two.
ArrayId Padding::reframe(ArrayId array, const char* verb, const std::vector<std::size_t>& axes, const Shape& sizes,
                         Boundary boundary) const {
  if (pad_ == Pad::none) return array;
  Windowing windowing{.input = builder_.spec(array)};
  Shape chosen;
  for (const std::size_t axis : axes) {
    const Index size = chosen.emplace_back(sizes[axis - y_axis(array)]);
    // Division rounds towards zero, so that a crop undoes the pad exactly.
    windowing.windows.push_back(
        {axis, {.offset = (windowing.input.shape[axis] - size) / 2, .boundary = boundary}, size});
  }
  return builder_.apply(make_reframe(text("{} to {}", verb, format_shape(chosen)), std::move(windowing)), {array});
}

ArrayId Padding::pad_and_transform(ArrayId array, const std::vector<std::size_t>& axes) const {
  array = reframe(array, "pad", axes, size_, pad_ == Pad::replicate ? Boundary::replicate : Boundary::zero);
  return leaves_columns_ && axes[0] == y_axis(array) ? array
                                                     : add_transforms(builder_.graph, array, axes, FftKind::forward);
}

ArrayId Padding::transform_and_crop(ArrayId array, const std::vector<std::size_t>& axes) const {
  if (!leaves_columns_ || axes[0] != y_axis(array))
    array = add_transforms(builder_.graph, array, axes, FftKind::inverse);
  return reframe(array, "crop", axes, frame_, Boundary::zero);
}

}  // namespace refocal
