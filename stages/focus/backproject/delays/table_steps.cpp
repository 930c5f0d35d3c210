#include "stages/focus/backproject/delays/table_steps.hpp"

#include "ops/axis_lists.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/for_each_row.hpp"
#include "ops/stateless_step.hpp"

namespace refocal::backproject {
namespace {

/// Sending an entry to the host and back takes about as long as this many multiply-adds.
constexpr double kWorkToStore = 1e4;

class TableStep final : public StatelessStep {
 public:
  TableStep(const TableSpec& spec, TableFiller filler)
      : StatelessStep(sign(spec)),
        element_axes_(spec.elements.size()),
        aperture_(spec.aperture),
        has_positions_(spec.has_positions),
        filler_(std::move(filler)) {}

 private:
  static Signature sign(const TableSpec& spec) {
    Shape shape = spec.elements;
    shape.insert(shape.end(), spec.image.begin(), spec.image.end());
    Signature signature = Signature::elementwise(spec.name, shape, {spec.precision, true});
    signature.inputs = spec.own_inputs;
    signature.work = spec.work;
    signature.is_costly = spec.work > kWorkToStore;
    if (spec.has_positions) {
      for (const auto& axes : {axis_run(0, spec.elements.size()), axis_run(spec.elements.size(), spec.image.size())})
        signature.inputs.emplace_back(following(axes)).emplace_back();
    }
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Shape tile = shape_of(launch.domain);
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      const TableChunk<Real> chunk{has_positions_ ? launch.inputs.end()[-2].as<Element<Real>>() : nullptr,
                                   has_positions_ ? launch.inputs.back().as<Vector<Real>>() : nullptr,
                                   element_count(tile, element_axes_, tile.size()),
                                   {static_cast<Real>(aperture_.f_number), static_cast<Real>(aperture_.taper),
                                    static_cast<Real>(aperture_.waist)},
                                   launch.outputs[0].as<TableEntry<Real>>()};
      std::get<TableFiller::Function<Real>>(filler_.functions)(stream, launch, element_count(tile, 0, element_axes_),
                                                               chunk);
    });
  }

  std::size_t element_axes_;
  Aperture<double> aperture_;
  bool has_positions_;
  TableFiller filler_;
};

class GridPointsStep final : public StatelessStep {
 public:
  GridPointsStep(const Image& image, Scalar precision) : StatelessStep(sign(image, precision)) {}

 private:
  static Signature sign(const Image& image, Scalar precision) {
    Shape shape = image.shape;
    shape.push_back(3);
    Signature signature = Signature::elementwise("list the grid's points", shape, {precision});
    signature.domain.back().divisible = false;
    signature.inputs.clear();
    for (std::size_t used = 0; const HostArray& side : image.grid) {
      signature.inputs.push_back(following(axis_run(used, side.shape.size())));
      used += side.shape.size();
    }
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const auto count = [&](std::size_t side) { return element_count(shape_of(launch.inputs[side].region)); };
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      for_each_row(
          stream, count(0) * count(1), count(2),
          GridPointsKernel<Real>{launch.inputs[0].as<Real>(), launch.inputs[1].as<Real>(), launch.inputs[2].as<Real>(),
                                 count(1), count(2), launch.outputs[0].as<Vector<Real>>()});
    });
  }
};

}  // namespace

std::shared_ptr<const Step> make_table(const TableSpec& spec, TableFiller filler) {
  return std::make_shared<TableStep>(spec, std::move(filler));
}

std::shared_ptr<const Step> make_grid_points(const Image& image, Scalar precision) {
  return std::make_shared<GridPointsStep>(image, precision);
}

}  // namespace refocal::backproject
