#include "pipeline/fourier_filter.hpp"

#include <ranges>

#include "engine/core/error.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/fft/framed_transform.hpp"
#include "ops/fft/pairs.hpp"
#include "ops/fft/transform.hpp"
#include "ops/layout/rearrange.hpp"
#include "ops/layout/resize.hpp"

namespace refocal {

FourierFilter::FourierFilter(GraphBuilder& builder, ArraySpec samples, std::vector<std::size_t> axes, Shape padded)
    : builder_(builder), samples_(std::move(samples)), axes_(std::move(axes)), padded_(std::move(padded)) {
  const std::size_t last = axes_.back();
  const Index size = padded_[last];
  if (samples_.dtype.complex || last + 1 != samples_.rank() || size % 2 != 0 || size < 4) {
    REFOCAL_CHECK(size == samples_.shape[last]);
    return;
  }
  pairs_ = size / 2;
  const auto add_weights = [&](bool inverse) {
    std::vector<double> parts = pair_weights(pairs_, inverse);
    const ArraySpec spec{{std::ssize(parts) / 2}, {Scalar::float64, true}};
    return builder.converted(builder.add_constant(spec, std::move(parts)), samples_.dtype.as_complex());
  };
  forward_weights_ = add_weights(false);
  inverse_weights_ = add_weights(true);
}

ArrayId FourierFilter::pack(ArrayId samples) const {
  if (pairs_ == 0) return builder_.converted(samples, samples_.dtype.as_complex());
  return builder_.apply(make_pair_up(builder_.spec(samples), pairs_), {samples});
}

ArrayId FourierFilter::unpack(ArrayId packed) const {
  if (samples_.dtype.complex) return packed;
  const ArraySpec spec = builder_.spec(packed);
  return builder_.apply(pairs_ == 0 ? make_real_part(spec) : make_unpair(spec, samples_.shape.back()), {packed});
}

Shape FourierFilter::sizes() const {
  Shape shape;
  for (const std::size_t axis : axes_) shape.push_back(padded_[axis]);
  return shape;
}

Shape FourierFilter::bins() const {
  Shape shape = sizes();
  if (pairs_ > 0) shape.back() = half_spectrum_bins(pairs_);
  return shape;
}

double FourierFilter::unit_gain() const { return (pairs_ > 0 ? 2 : 1) / static_cast<double>(element_count(sizes())); }

ArrayId FourierFilter::transfer_function(ArrayId kernel, const Shape& origin) const {
  ArrayId array = builder_.converted(kernel, samples_.dtype.as_complex());
  for (std::size_t axis = axes_.size(); axis-- > 0;) {
    const Index size = padded_[axes_[axis]];
    Shape shape = builder_.spec(array).shape;
    shape[axis] = size;
    array = add_shift(builder_.graph, add_resize(builder_.graph, array, shape), axis, origin[axis], Boundary::circular);
    shape[axis] = bins()[axis];
    array = add_resize(builder_.graph, transform(array, axis, false, size, size), shape);
  }
  return array;
}

ArrayId FourierFilter::apply(ArrayId packed, ArrayId gains, Boundary boundary) const {
  const Shape extents = builder_.spec(packed).shape;
  const auto is_paired = [&](std::size_t axis) { return pairs_ > 0 && axis + 1 == extents.size(); };
  ArrayId array = packed;
  for (const std::size_t axis : std::views::reverse(axes_)) {
    const Index length = is_paired(axis) ? pairs_ : padded_[axis];
    if (boundary != Boundary::zero) {
      Shape shape = builder_.spec(array).shape;
      shape[axis] = length;
      array = add_resize(builder_.graph, array, shape, boundary);
    }
    array = transform(array, axis, false, length, length);
    if (is_paired(axis)) array = builder_.apply(make_half_spectra(builder_.spec(array)), {array, forward_weights_});
  }
  array = builder_.apply(make_combine("multiply", Combination::multiply, builder_.spec(array), axes_), {array, gains});
  for (const std::size_t axis : axes_) {
    if (is_paired(axis))
      array = builder_.apply(make_spectra_of_pairs(builder_.spec(array), pairs_), {array, inverse_weights_});
    array = transform(array, axis, true, is_paired(axis) ? pairs_ : padded_[axis], extents[axis]);
  }
  return array;
}

ArrayId FourierFilter::transform(ArrayId array, std::size_t axis, bool inverse, Index size, Index outputs) const {
  if (size == 1) return array;
  const ArraySpec spec = builder_.spec(array);
  const FftKind kind = inverse ? FftKind::inverse : FftKind::forward;
  const bool is_framed = spec.shape[axis] != size || outputs != size;
  return builder_.apply(
      is_framed ? make_framed_transform(spec, axis, kind, size, outputs) : make_transform(spec, axis, kind), {array});
}

}  // namespace refocal
