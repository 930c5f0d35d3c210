#include "stages/focus/stolt/remap.hpp"

#include "ops/chunk_box.hpp"
#include "ops/for_each_row.hpp"
#include "ops/scratch.hpp"

namespace refocal::stolt {
namespace {

class Remap final : public Step {
 public:
  Remap(Signature signature, Remapping remapping) : Step(std::move(signature)), remapping_(std::move(remapping)) {}

  [[nodiscard]] Index constant_bytes() const override {
    return carved_bytes(std::ssize(remapping_.layers) * Index{sizeof(UpperLayer)});
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<Prepared>(*this, remapping_.layers.empty() ? Buffer{} : device.upload(remapping_.layers));
  }

 private:
  class Prepared final : public Operation {
   public:
    Prepared(const Remap& step, Buffer layers) : step_(step), layers_(std::move(layers)) {}

    void enqueue(Stream& stream, const Launch& launch) override {
      const Remapping& remapping = step_.remapping_;
      const Shape tile = shape_of(launch.domain);
      const Box box = box_of(step_.signature(), launch.domain, tile.size() - 1 - remapping.lateral, remapping.lateral);
      const LateralAxis y{box[1], 1 / (static_cast<double>(box[1].size) * remapping.spacing[0])};
      const LateralAxis x{box[2], 1 / (static_cast<double>(box[2].size) * remapping.spacing[1])};
      const Index batch = element_count(tile, 0, tile.size() - 1 - remapping.lateral);
      // An axis with an endless spacing was not transformed.
      const Index transformed = y.bins.size * (x.step > 0 ? x.bins.size : 1);
      visit_precision(step_.signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
        auto* to = launch.outputs[0].as<Complex<Real>>();
        const UpperLayer* above = layers_.as<UpperLayer>();
        for (const WavenumberGrid& grid : remapping.grids) {
          const double hertz_per_bin = grid.speed / (2 * grid.period);
          const auto scale = static_cast<Real>(remapping.scale * hertz_per_bin / static_cast<double>(transformed));
          const auto remap = [&]<bool kIsBelowLayers>(std::bool_constant<kIsBelowLayers>) {
            for_each_row(stream, batch * y.distinct() * x.distinct(), grid.slots,
                         RemapKernel<Real, kIsBelowLayers>{y, x, remapping.spectrum, grid, above, scale,
                                                           launch.inputs[0].as<Complex<Real>>(), to, tile.back()});
          };
          grid.upper_layers > 0 ? remap(std::true_type{}) : remap(std::false_type{});
          to += grid.slots;
          above += grid.upper_layers;
        }
      });
    }

   private:
    const Remap& step_;
    Buffer layers_;
  };

  Remapping remapping_;
};

}  // namespace

std::shared_ptr<const Step> make_remap(Signature signature, Remapping remapping) {
  return std::make_shared<Remap>(std::move(signature), std::move(remapping));
}

}  // namespace refocal::stolt
