#include "ops/fft/transform.hpp"

#include <algorithm>
#include <bit>

#include "engine/backends/device.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

constexpr std::size_t kMaxTransformAxes = 3;

/// Transforms the axes [first, last).
class Transform final : public StatelessStep {
 public:
  Transform(const ArraySpec& array, std::size_t first, std::size_t last, FftKind kind)
      : StatelessStep(signature_for(array, first, last, kind)),
        array_(array),
        first_(first),
        last_(last),
        kind_(kind) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return element_count(tile) == 0 ? 0 : layout(tile).work_bytes();
  }

  [[nodiscard]] std::optional<Term> term() const override {
    if (last_ > first_ + 1) return std::nullopt;
    // cuFFT reaches the memory's speed on rows whose length is a power of two.
    const bool suits_cufft =
        last_ == array_.rank() && std::has_single_bit(static_cast<std::uint64_t>(array_.shape[first_]));
    return Term{
        Term::Transform{first_, array_.shape[first_], array_.dtype.scalar, kind_ == FftKind::inverse, !suits_cufft},
        {Term::input(0)}};
  }

  [[nodiscard]] std::shared_ptr<const Step> merged_with(const Step& next) const override {
    const auto* other = dynamic_cast<const Transform*>(&next);
    if (other == nullptr || other->kind_ != kind_ || (other->last_ != first_ && other->first_ != last_)) return nullptr;
    const std::size_t first = std::min(first_, other->first_);
    const std::size_t last = std::max(last_, other->last_);
    // cuFFT is about 18 times slower than its memory allows on two axes together if another axis follows them.
    const bool innermost = element_count(array_.shape, last, array_.rank()) == 1;
    return innermost && last - first <= kMaxTransformAxes ? std::make_shared<Transform>(array_, first, last, kind_)
                                                          : nullptr;
  }

 private:
  static Shape between(const Shape& shape, std::size_t first, std::size_t last) {
    return {shape.begin() + static_cast<Index>(first), shape.begin() + static_cast<Index>(last)};
  }

  static Signature signature_for(const ArraySpec& array, std::size_t first, std::size_t last, FftKind kind) {
    const std::string name =
        text("{}FFT {}", kind == FftKind::inverse ? "inverse " : "", format_shape(between(array.shape, first, last)));
    Signature signature = Signature::elementwise(name, array.shape, array.dtype);
    for (std::size_t axis = first; axis < last; ++axis) signature.domain[axis].divisible = false;
    signature.position_free = true;
    return signature;
  }

  [[nodiscard]] FftLayout layout(const Shape& tile) const {
    return {kind_, array_.dtype.scalar, element_count(tile, 0, first_), between(tile, first_, last_),
            element_count(tile, last_, tile.size())};
  }

  void reserve(Device& device, const Shape& tile) const override { device.reserve(layout(tile)); }

  void enqueue(Stream& stream, const Launch& launch) const override {
    stream.transform(layout(shape_of(launch.domain)), launch.inputs[0].data, launch.outputs[0].data, launch.scratch);
  }

  ArraySpec array_;
  std::size_t first_;
  std::size_t last_;
  FftKind kind_;
};

}  // namespace

std::shared_ptr<const Step> make_transform(const ArraySpec& input, std::size_t axis, FftKind kind) {
  REFOCAL_CHECK(input.dtype.complex && is_working(input.dtype.scalar) && axis < input.rank());
  REFOCAL_CHECK(kind == FftKind::forward || kind == FftKind::inverse);
  return std::make_shared<Transform>(input, axis, axis + 1, kind);
}

}  // namespace refocal
