#include "stages/deconvolve/psf.hpp"

#include <cmath>
#include <numeric>

#include "engine/core/text.hpp"

namespace refocal {

Psf::Psf(const Value& value, const ArraySpec& samples, ArrayLoader& loader) {
  const HostArray array = as_array(value, loader);
  if (array.complex) value.refuse("real");
  shape_ = array.shape;
  // Along an axis with one tap nothing is blurred, so it is a batch axis.
  while (shape_.size() > 1 && shape_.front() == 1) shape_.erase(shape_.begin());
  if (shape_.empty() || shape_.size() > 3) value.refuse("an array of one to three axes");
  require_axes(value, "a psf of " + value.origin.show(array.shape), shape_.size(), samples);
  axes_.resize(shape_.size());
  std::iota(axes_.begin(), axes_.end(), samples.rank() - shape_.size());

  taps_ = array.reals();
  const double sum = std::accumulate(taps_.begin(), taps_.end(), 0.0);
  if (sum <= 0 || !std::isfinite(sum)) value.fail(text("{} must have a positive sum, not {}", value.key, sum));
  for (double& tap : taps_) tap /= sum;
}

bool Psf::has_negative_taps() const { return std::ranges::min(taps_) < 0; }

ArrayId Psf::add_gains(GraphBuilder& builder, const FourierFilter& filter, double scale) const {
  // A PSF that is longer than the transform wraps round.
  const Shape sizes = filter.sizes();
  Shape wrapped;
  Shape origin;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    wrapped.push_back(std::min(shape_[axis], sizes[axis]));
    origin.push_back(shape_[axis] / 2 % sizes[axis]);
  }
  std::vector<double> taps(element_count(wrapped));
  for (Index tap = 0; tap < std::ssize(taps_); ++tap) {
    Index place = 0;
    Index rest = tap;
    Index stride = 1;
    for (std::size_t axis = sizes.size(); axis-- > 0; stride *= wrapped[axis])
      place += take_digit(rest, shape_[axis]) % sizes[axis] * stride;
    taps[place] += scale * taps_[tap];
  }
  return filter.transfer_function(builder.add_constant({wrapped, {Scalar::float64}}, std::move(taps)), origin);
}

}  // namespace refocal
