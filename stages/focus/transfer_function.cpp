#include "stages/focus/transfer_function.hpp"

#include "engine/runtime/for_each_row.hpp"
#include "stages/focus/transfer_kernel.hpp"

namespace refocal {
namespace {

class TransferFunction final : public Step {
 public:
  TransferFunction(Signature signature, Propagation propagation)
      : Step(std::move(signature)), propagation_(std::move(propagation)) {}

  [[nodiscard]] Index constant_bytes() const override {
    return round_up(std::ssize(propagation_.distances.values) * Index{sizeof(double)}, kBufferAlignment);
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    std::vector<double> distances;
    for (const Number distance : propagation_.distances.values)
      distances.push_back(distance.real() / propagation_.wavelength);
    return std::make_unique<Prepared>(*this, device.upload(distances));
  }

 private:
  class Prepared final : public Operation {
   public:
    Prepared(const TransferFunction& step, Buffer distances) : step_(step), distances_(std::move(distances)) {}

    void enqueue(Stream& stream, const Launch& launch) override {
      const Interval planes = launch.domain.size() > 2 ? launch.domain[0] : Interval{0, 1};
      const FrequencyAxis y = step_.frequencies(launch.domain, 0);
      const FrequencyAxis x = step_.frequencies(launch.domain, 1);
      visit_precision(step_.signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
        const auto scale = static_cast<Real>(1 / static_cast<double>(y.size * x.size));
        for_each_row(stream, planes.size * y.count, x.count,
                     TransferKernel<Real>{y, x, distances_.as<double>() + planes.begin, scale,
                                          launch.outputs[0].as<Complex<Real>>()});
      });
    }

   private:
    const TransferFunction& step_;
    Buffer distances_;
  };

  /// `lateral` is 0 for y and 1 for x.
  [[nodiscard]] FrequencyAxis frequencies(const Region& domain, std::size_t lateral) const {
    const std::size_t axis = domain.size() - 2 + lateral;
    const Index size = signature().domain[axis].extent;
    return {domain[axis].begin, domain[axis].size, size,
            propagation_.wavelength / (static_cast<double>(size) * propagation_.spacing.at(lateral))};
  }

  Propagation propagation_;
};

}  // namespace

std::shared_ptr<const Step> make_transfer_function(const Propagation& propagation, const Shape& size,
                                                   Scalar precision) {
  Shape shape = propagation.distances.shape;
  shape.insert(shape.end(), size.begin(), size.end());
  Signature signature = Signature::elementwise("transfer function", shape, {precision, true});
  signature.inputs.clear();
  return std::make_shared<TransferFunction>(std::move(signature), propagation);
}

}  // namespace refocal
