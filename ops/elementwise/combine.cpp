#include "ops/elementwise/combine.hpp"

#include "ops/counting_step.hpp"
#include "ops/elementwise/spectrum_terms.hpp"
#include "ops/for_each_row.hpp"

namespace refocal {
namespace {

class Combine final : public CountingStep {
 public:
  Combine(Signature signature, Combination combination, std::vector<std::size_t> operand_axes, bool spectra)
      : CountingStep(std::move(signature)),
        combination_(combination),
        operand_axes_(std::move(operand_axes)),
        spectra_(spectra) {}

  [[nodiscard]] std::optional<Term> term() const override {
    const DType type = signature().outputs[0].dtype;
    return Term{Term::Formula{type, combination_ == Combination::subtract ? "return x0 - x1;" : "return x0 * x1;"},
                {spectra_ ? checked_spectrum(Term::input(0), type.scalar) : Term::input(0), Term::input(1)}};
  }

 private:
  void enqueue(Stream& stream, const Launch& launch, Count* non_finite) const override {
    const StridedIndex strided = broadcast_index(shape_of(launch.domain), operand_axes_);
    const auto combine = [&]<class T, class Operand>(T, Operand) {
      for_each_row(
          stream, strided.rows(), strided.columns(),
          CombineKernel<T, Operand>{combination_, strided, launch.inputs[0].as<T>(), launch.inputs[1].as<Operand>(),
                                    launch.outputs[0].as<T>(), spectra_ ? non_finite : nullptr});
    };
    visit_working(signature().outputs[0].dtype, [&]<class T>(T sample) {
      combination_ == Combination::scale ? combine(sample, RealOf<T>{}) : combine(sample, sample);
    });
  }

  Combination combination_;
  std::vector<std::size_t> operand_axes_;
  bool spectra_;
};

}  // namespace

std::shared_ptr<const Step> make_combine(std::string name, Combination combination, const ArraySpec& input,
                                         const std::vector<std::size_t>& operand_axes, bool spectra) {
  Signature signature = Signature::elementwise(std::move(name), input.shape, input.dtype);
  signature.inputs.push_back(following(operand_axes));
  signature.position_free = true;
  return std::make_shared<Combine>(std::move(signature), combination, operand_axes, spectra);
}

std::vector<AxisUse> following(const std::vector<std::size_t>& axes) {
  std::vector<AxisUse> uses;
  for (const std::size_t axis : axes) uses.push_back({.follows = axis});
  return uses;
}

StridedIndex broadcast_index(const Shape& tile, const std::vector<std::size_t>& axes) {
  Shape strides(tile.size());
  Index stride = 1;
  for (std::size_t i = axes.size(); i-- > 0;) strides[axes[i]] = std::exchange(stride, stride * tile[axes[i]]);
  return {tile, strides};
}

}  // namespace refocal
