#include "stages/focus/angular_spectrum/transfer_function.hpp"

#include "ops/axis_lists.hpp"
#include "ops/chunk_box.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/elementwise/gain.hpp"
#include "ops/fft/transform.hpp"
#include "ops/for_each_row.hpp"
#include "ops/layout/reframe.hpp"
#include "stages/focus/angular_spectrum/free_space_kernel.hpp"
#include "stages/focus/angular_spectrum/transfer_kernel.hpp"

namespace refocal {
namespace {

/// Fills the planes of one round. Its inputs are the frames' distances, if each has its own, and then what the round
/// before left.
class FillGains final : public Step {
 public:
  FillGains(Signature signature, const Propagation& propagation, GainDistances distances, const GainRound& round,
            double scale)
      : Step(std::move(signature)),
        propagation_(propagation),
        distances_(std::move(distances)),
        round_(round),
        scale_(scale) {}

  [[nodiscard]] Index constant_bytes() const override {
    return round_up(std::ssize(distances_.values) * Index{sizeof(double)}, kBufferAlignment);
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<Prepared>(*this, distances_.of_frames ? Buffer{} : device.upload(distances_.values));
  }

 private:
  class Prepared final : public Operation {
   public:
    Prepared(const FillGains& step, Buffer values) : step_(step), values_(std::move(values)) {}

    void enqueue(Stream& stream, const Launch& launch) override {
      const std::size_t y = launch.domain.size() - 2;
      const Box box = box_of(step_.signature(), launch.domain, y, 2);
      const bool is_own = step_.distances_.of_frames.has_value();
      const GainPlanes planes{
          element_count(shape_of(launch.domain), 0, y),
          box[1],
          box[2],
          step_.propagation_.wavelength,
          step_.distances_.trial,
          is_own ? launch.inputs[0].as<double>() : values_.as<double>() + (y > 0 ? launch.domain[0].begin : 0)};
      step_.propagation_.fill(stream, step_.signature().outputs[0].dtype.scalar, planes, step_.round_, step_.scale_,
                              launch.inputs.size() > (is_own ? 1U : 0U) ? launch.inputs.back().data : nullptr,
                              launch.outputs[0].data);
    }

   private:
    const FillGains& step_;
    Buffer values_;
  };

  Propagation propagation_;
  GainDistances distances_;
  GainRound round_;
  double scale_;
};

ArrayId transformed(Graph& graph, ArrayId gains, std::size_t axis, FftKind kind) {
  return graph.apply(make_transform(graph.arrays[gains], axis, kind), gains);
}

/// Keeps the middle of the gains' impulse response along an axis. That is even, so half of it tells the rest.
ArrayId cut_down(Graph& graph, ArrayId gains, std::size_t axis, Index size) {
  gains = transformed(graph, gains, axis, FftKind::inverse);
  gains = graph.apply(make_reframe("crop", {graph.arrays[gains], {{axis, {}, size / 2 + 1}}}), gains);
  gains = graph.apply(make_reframe("mirror", {graph.arrays[gains], {{axis, {.boundary = Boundary::reflect}, size}}}),
                      gains);
  return transformed(graph, gains, axis, FftKind::forward);
}

}  // namespace

DistanceRange DistanceRange::between(double one, double other) {
  return {(one < 0) == (other < 0) ? std::min(std::abs(one), std::abs(other)) : 0,
          std::max(std::abs(one), std::abs(other))};
}

GainDistances GainDistances::shared(Shape shape, std::vector<double> values) {
  DistanceRange range;
  if (!values.empty()) {
    const auto [nearest, farthest] = std::ranges::minmax(values, {}, [](double value) { return std::abs(value); });
    range = {std::abs(nearest), std::abs(farthest)};
  }
  return {std::move(shape), range, std::move(values)};
}

std::vector<GainRound> Propagation::rounds(DistanceRange range) const {
  if (!free_space) return {GainRound{}};
  const FreeSpace& space = *free_space;
  const double nearest = range.nearest / wavelength;
  std::vector<GainRound> all;
  for (double distance = range.farthest / wavelength;;) {
    GainRound& round =
        all.emplace_back(GainRound{space.far_axes(distance), distance > space.y.far, distance > space.x.far});
    if (round.far_axes == space.far_axes(nearest)) return all;
    // The next round is for the greatest distance with fewer far axes, and transforms those that are far there too.
    distance = std::max(round.then_along_y ? space.y.far : 0, round.then_along_x ? space.x.far : 0);
    round.then_along_y = round.then_along_y && distance <= space.y.far;
    round.then_along_x = round.then_along_x && distance <= space.x.far;
  }
}

void Propagation::fill(Stream& stream, Scalar precision, const GainPlanes& planes, const GainRound& round, double scale,
                       const std::byte* earlier, std::byte* to) const {
  const auto y_size = static_cast<double>(planes.y.size);
  const auto x_size = static_cast<double>(planes.x.size);
  visit_precision(precision, [&]<class Real>(Real) {
    auto* const gains = reinterpret_cast<Complex<Real>*>(to);
    if (free_space) {
      for_each_row(stream, planes.rows(), planes.columns(),
                   FreeSpaceKernel<Real>{planes, *free_space, round.far_axes, scale / (y_size * x_size),
                                         reinterpret_cast<const Complex<Real>*>(earlier), gains});
    } else {
      for_each_row(stream, planes.rows(), planes.columns(),
                   TransferKernel<Real>{planes, wavelength / (y_size * spacing[0]), wavelength / (x_size * spacing[1]),
                                        band_limit, gains});
    }
  });
}

ArrayId add_gains(Graph& graph, const Propagation& propagation, const GainDistances& distances,
                  const PaddedSizes& sizes, Scalar precision) {
  const std::size_t y = distances.shape.size();
  Shape shape = distances.shape;
  shape.insert(shape.end(), sizes.gains.begin(), sizes.gains.end());
  // Along an axis that is cut down, the kernel's 1/N serves the inverse transform of the gains, so the frames' FFT
  // needs another.
  double scale = 1;
  for (const std::size_t side : {0, 1}) {
    if (sizes.spectra[side] < sizes.gains[side]) scale /= static_cast<double>(sizes.spectra[side]);
  }
  std::vector<ArrayId> earlier;
  for (const GainRound& round : propagation.rounds(distances.range)) {
    Signature signature = Signature::elementwise(round.far_axes == 0 ? "transfer function" : "impulse response", shape,
                                                 {precision, true});
    std::vector<ArrayId> inputs = earlier;
    signature.inputs.resize(inputs.size());
    if (distances.of_frames) {
      inputs.insert(inputs.begin(), *distances.of_frames);
      signature.inputs.insert(signature.inputs.begin(), following(axis_run(0, y)));
    }
    earlier =
        graph.add(std::make_shared<FillGains>(std::move(signature), propagation, distances, round, scale), inputs);
    if (round.then_along_x) earlier[0] = transformed(graph, earlier[0], y + 1, FftKind::forward);
    if (round.then_along_y) earlier[0] = transformed(graph, earlier[0], y, FftKind::forward);
  }
  ArrayId gains = earlier.at(0);
  for (const std::size_t side : {1, 0}) {
    if (sizes.spectra[side] < sizes.gains[side]) gains = cut_down(graph, gains, y + side, sizes.spectra[side]);
  }
  return gains;
}

ArrayId apply_gains(Graph& graph, ArrayId spectra, ArrayId gains, const GainDistances& distances) {
  const ArraySpec spec = graph.arrays[spectra];
  auto step = distances.of_frames
                  ? make_combine("multiply", Combination::multiply, spec, axis_run(0, spec.rank()), true)
                  : make_apply_gain(spec, graph.arrays[gains].shape, 2);
  return graph.add(std::move(step), {spectra, gains}).front();
}

}  // namespace refocal
