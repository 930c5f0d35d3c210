#include "ops/layout/rearrange.hpp"

#include "engine/core/error.hpp"
#include "engine/graph/graph.hpp"
#include "ops/layout/strided_copy.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

/// A selection that only shortens one axis, as one that keeps half of a spectrum, can crop a transform.
std::optional<Term> cropping_term(const Shape& shape, const std::vector<Slice>& slices) {
  std::optional<Term> term;
  for (std::size_t axis = 0; axis < slices.size(); ++axis) {
    const Slice& slice = slices[axis];
    if (slice.axis != axis || slice.step != 1 || slice.dropped) return std::nullopt;
    if (slice.count == shape[axis]) continue;
    if (term) return std::nullopt;
    term = Term{Term::Reframing{axis, shape[axis], slice.count, slice.first}, {Term::input(0)}};
  }
  return term;
}

/// For each element of its domain, it copies the piece that its windows point to.
class StridedCopy final : public StatelessStep {
 public:
  StridedCopy(Signature signature, DType stored, std::optional<Term> term = {})
      : StatelessStep(std::move(signature)), stored_(stored), term_(std::move(term)) {}

  [[nodiscard]] std::optional<Term> term() const override { return term_; }

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    const Index piece_bytes = std::min(stored_.bytes(), signature().outputs[0].dtype.bytes());
    const Region& loaded = launch.inputs[0].region;
    Shape strides(launch.domain.size());
    Index start = 0;
    Index pieces = stored_.bytes() / piece_bytes;
    for (std::size_t axis = loaded.size(); axis-- > 0; pieces *= loaded[axis].size) {
      const auto& [follows, window] = signature().inputs[0][axis];
      REFOCAL_CHECK(follows.has_value());
      strides[*follows] = window.stride * pieces;
      start += (launch.domain[*follows].begin * window.stride + window.offset - loaded[axis].begin) * pieces;
    }
    copy_strided(stream, shape_of(launch.domain), strides, piece_bytes, launch.inputs[0].data + start * piece_bytes,
                 launch.outputs[0].data);
  }

  DType stored_;
  std::optional<Term> term_;
};

Signature signature_for(std::string name, const std::vector<Slice>& slices, DType result) {
  Signature signature{.name = std::move(name), .inputs = {std::vector<AxisUse>(slices.size())}, .outputs = {{result}}};
  for (const Slice& slice : slices) {
    const std::size_t place = signature.domain.size();
    signature.domain.push_back({.extent = slice.count, .divisible = !slice.dropped});
    signature.inputs[0].at(slice.axis) = {place, {.offset = slice.first, .stride = slice.step}};
    if (!slice.dropped) signature.outputs[0].axes.push_back(place);
  }
  return signature;
}

}  // namespace

std::shared_ptr<const Step> make_rearrange(std::string name, const ArraySpec& input, const std::vector<Slice>& slices) {
  return std::make_shared<StridedCopy>(signature_for(std::move(name), slices, input.dtype), input.dtype,
                                       cropping_term(input.shape, slices));
}

std::shared_ptr<const Step> make_insert_axes(const ArraySpec& input, const std::vector<std::size_t>& axes) {
  Signature signature{.name = "insert axes", .inputs = {{}}, .outputs = {{input.dtype}}};
  std::vector<AxisUse>& uses = signature.inputs[0];
  for (std::size_t axis = 0; axis < input.rank() + axes.size(); ++axis) {
    const bool is_new = contains(axes, axis);
    signature.domain.push_back({.extent = is_new ? 1 : input.shape[uses.size()]});
    signature.outputs[0].axes.push_back(axis);
    if (!is_new) uses.push_back({.follows = axis});
  }
  return std::make_shared<StridedCopy>(std::move(signature), input.dtype);
}

std::shared_ptr<const Step> make_join_parts(const ArraySpec& input, std::size_t axis) {
  REFOCAL_CHECK(!input.dtype.complex && input.shape.at(axis) == 2);
  // With that axis last, the pairs of reals are the complex numbers.
  std::vector<Slice> slices = whole_slices(input.shape);
  slices.erase(slices.begin() + static_cast<Index>(axis));
  slices.push_back({.axis = axis, .count = 2, .dropped = true});
  return std::make_shared<StridedCopy>(signature_for("join real and imaginary parts", slices, input.dtype.as_complex()),
                                       input.dtype);
}

std::shared_ptr<const Step> make_real_part(const ArraySpec& input) {
  REFOCAL_CHECK(input.dtype.complex);
  Signature signature = signature_for("real part", whole_slices(input.shape), {input.dtype.scalar});
  signature.position_free = true;
  return std::make_shared<StridedCopy>(std::move(signature), input.dtype);
}

}  // namespace refocal
