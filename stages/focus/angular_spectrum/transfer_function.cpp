#include "stages/focus/angular_spectrum/transfer_function.hpp"

#include "engine/runtime/for_each_row.hpp"
#include "stages/common/spectral.hpp"

namespace refocal {
namespace {

class TransferFunction final : public Step {
 public:
  TransferFunction(Signature signature, const Propagation& propagation, std::vector<double> distances)
      : Step(std::move(signature)), propagation_(propagation), distances_(std::move(distances)) {}

  [[nodiscard]] Index constant_bytes() const override {
    return round_up(std::ssize(distances_) * Index{sizeof(double)}, kBufferAlignment);
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<Prepared>(*this, device.upload(distances_));
  }

 private:
  class Prepared final : public Operation {
   public:
    Prepared(const TransferFunction& step, Buffer distances) : step_(step), distances_(std::move(distances)) {}

    void enqueue(Stream& stream, const Launch& launch) override {
      const Interval planes = launch.domain.size() > 2 ? launch.domain[0] : Interval{0, 1};
      const Transfer transfer = step_.propagation_.transfer(step_.signature(), launch.domain);
      visit_precision(step_.signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
        for_each_row(stream, planes.size * transfer.y.bins.count, transfer.x.bins.count,
                     TransferKernel<Real>{transfer, distances_.as<double>() + planes.begin,
                                          launch.outputs[0].as<Complex<Real>>()});
      });
    }

   private:
    const TransferFunction& step_;
    Buffer distances_;
  };

  Propagation propagation_;
  std::vector<double> distances_;
};

}  // namespace

Transfer Propagation::transfer(const Signature& signature, const Region& domain) const {
  const Box box = box_of(signature, domain, domain.size() - 2, 2);
  const auto side = [&](const BoxAxis& bins, double step) {
    return Transfer::Side{bins, wavelength / (static_cast<double>(bins.size) * step)};
  };
  return {side(box[1], spacing[0]), side(box[2], spacing[1]), wavelength, band_limit};
}

std::shared_ptr<const Step> make_transfer_function(const Propagation& propagation, const HostArray& distances,
                                                   const Shape& size, Scalar precision) {
  Shape shape = distances.shape;
  shape.insert(shape.end(), size.begin(), size.end());
  Signature signature = Signature::elementwise("transfer function", shape, {precision, true});
  signature.inputs.clear();
  return std::make_shared<TransferFunction>(std::move(signature), propagation, distances.reals());
}

}  // namespace refocal
