#include "stages/focus/angular_spectrum/padding.hpp"

#include "engine/core/text.hpp"
#include "ops/fft/column_filter.hpp"
#include "ops/fft/framed_transform.hpp"
#include "ops/fft/line_map.hpp"
#include "ops/layout/reframe.hpp"
#include "pipeline/spectral.hpp"
#include "stages/focus/angular_spectrum/background.hpp"

namespace refocal {
namespace {

/// Takes a line's first `kept` samples, and zeros after them.
LineMap::Leg leading_samples(Index kept, Index size, std::optional<FftKind> then) {
  const auto gather = [kept](std::span<Gather> gathers) {
    for (Index i = 0; i < kept; ++i) gathers[i].source = i;
  };
  return {size, gather, then};
}

}  // namespace

Padding::Padding(GraphBuilder& builder, Pad pad, Shape size, bool one_plane)
    : builder_(builder),
      pad_(pad),
      frame_(extents_of(builder.spec().shape, axis_run(y_axis(), 2))),
      size_(std::move(size)),
      leaves_columns_(pad != Pad::automatic && one_plane && is_large() &&
                      suits_column_filter({size_, {builder.precision, true}})) {}

/// Large frames take one axis at a time. Small ones would lose by the further launches.
bool Padding::is_large() const { return element_count(size_) >= Index{1} << 18; }

BoxAxis Padding::frame_along(std::size_t side) const {
  return {pad_ == Pad::automatic ? 0 : (size_[side] - frame_[side]) / 2, frame_[side], size_[side]};
}

void Padding::begin_spectra() {
  const std::size_t y = y_axis();
  builder_.convert(pad_ != Pad::automatic);
  if (pad_ == Pad::automatic) {
    background_ = add_border_mean(builder_.graph, builder_.current);
    builder_.current = subtract_background(builder_.graph, builder_.current, *background_);
    const ArraySpec frames = builder_.spec();
    builder_.apply(make_line_step(text("FFT {}, from {}", size_[1], frame_[1]), frames,
                                  {{frames.dtype, {leading_samples(frame_[1], size_[1], FftKind::forward)}}}));
  } else if (is_large()) {
    pad_and_transform({y + 1});
    if (pad_ == Pad::none) pad_and_transform({y});
  } else {
    pad_and_transform({y, y + 1});
  }
}

void Padding::finish_spectra() {
  if (pad_ != Pad::automatic) {
    if (pad_ != Pad::none && is_large()) pad_and_transform({y_axis()});
  } else if (size_[0] > 1) {
    builder_.apply(make_framed_transform(builder_.spec(), y_axis(), FftKind::forward, size_[0], size_[0]));
  }
}

void Padding::back_to_frames() {
  const std::size_t y = y_axis();
  if (background_) {
    if (size_[0] > 1) builder_.apply(make_framed_transform(builder_.spec(), y, FftKind::inverse, size_[0], frame_[0]));
    const ArraySpec rows = builder_.spec();
    const LineMap inverse{
        rows.dtype,
        {leading_samples(size_[1], size_[1], FftKind::inverse), leading_samples(frame_[1], frame_[1], std::nullopt)}};
    builder_.apply(make_line_step(text("inverse FFT {}, to {}", size_[1], frame_[1]), rows, {inverse}));
    builder_.current = restore_background(builder_.graph, builder_.current, *background_);
  } else if (is_large()) {
    transform_and_crop({y});
    transform_and_crop({y + 1});
  } else {
    transform_and_crop({y, y + 1});
  }
}

/// Centres these axes in the sizes that `sizes` has for the last two.
void Padding::reframe(const char* verb, const std::vector<std::size_t>& axes, const Shape& sizes, Boundary boundary) {
  if (pad_ == Pad::none) return;
  Windowing windowing{.input = builder_.spec()};
  Shape chosen;
  for (const std::size_t axis : axes) {
    const Index size = chosen.emplace_back(sizes[axis - y_axis()]);
    // Division rounds towards zero, so that a crop undoes the pad exactly.
    windowing.windows.push_back(
        {axis, {.offset = (windowing.input.shape[axis] - size) / 2, .boundary = boundary}, size});
  }
  builder_.apply(make_reframe(text("{} to {}", verb, format_shape(chosen)), std::move(windowing)));
}

void Padding::pad_and_transform(const std::vector<std::size_t>& axes) {
  reframe("pad", axes, size_, pad_ == Pad::replicate ? Boundary::replicate : Boundary::zero);
  if (!leaves_columns_ || axes[0] != y_axis()) transform(builder_, axes, FftKind::forward);
}

void Padding::transform_and_crop(const std::vector<std::size_t>& axes) {
  if (!leaves_columns_ || axes[0] != y_axis()) transform(builder_, axes, FftKind::inverse);
  reframe("crop", axes, frame_, Boundary::zero);
}

}  // namespace refocal
