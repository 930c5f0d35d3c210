#include "stages/median/small_window.hpp"

#include "engine/backends/cuda/loaded_kernel.hpp"
#include "engine/fusion/fuse.hpp"
#include "ops/for_each_row.hpp"
#include "ops/layout/windowing.hpp"
#include "stages/median/bisection.hpp"
#include "stages/median/generator.hpp"
#include "stages/median/network_cpu.hpp"

namespace refocal::median {
namespace {

constexpr std::size_t kMaxWindowAxes = 3;

/// Long axes get windows of one tap, where a tile would otherwise be one row, or lie across the order of memory.
Windowing windowing_for(const ArraySpec& input, const Shape& sides, Boundary boundary) {
  constexpr Index kShortestTileSide = 16;
  std::size_t count = sides.size() - std::ranges::count(sides, 1);
  Windowing windowing{input};
  for (std::size_t axis = sides.size(); axis-- > 0;) {
    const bool has_room = count < (windowing.windows.empty() ? kMaxWindowAxes : 2);
    if (sides[axis] == 1 && (!has_room || input.shape[axis] < kShortestTileSide)) continue;
    const Window window = sides[axis] == 1 ? Window{} : Window{-(sides[axis] / 2), sides[axis], boundary};
    windowing.windows.insert(windowing.windows.begin(), {axis, window, input.shape[axis]});
    count += sides[axis] == 1 ? 1 : 0;
  }
  return windowing;
}

/// What a step and its operations know of the filter.
struct SmallFilter {
  Windowing windowing;
  double threshold = kNoThreshold;
  Network network;

  /// Strips run along y, which is made the axis along which neighbouring windows share more.
  [[nodiscard]] WindowedLayout layout(const Launch& launch) const {
    WindowedLayout chunk = windowing.layout(launch, Windowing::Spare::unit);
    if (chunk.z.taps > chunk.y.taps) std::swap(chunk.z, chunk.y);
    return chunk;
  }

  [[nodiscard]] WindowedLayout whole_layout() const {
    const Region all = whole(windowing.input.shape);
    return layout({.domain = all, .inputs = {{nullptr, all}}});
  }
};

class SmallMedianOperation final : public Operation {
 public:
  SmallMedianOperation(const SmallFilter& filter, const std::optional<TileKernel>& generated, Device& device)
      : filter_(filter), generated_(generated) {
    if (generated) loaded_ = cuda::load(cuda::compile_generated(generated->source, device.compute_capability()));
  }

  void enqueue(Stream& stream, const Launch& launch) override {
    const WindowedLayout layout = filter_.layout(launch);
    const Index planes = layout.boxes * layout.z.outputs;
    visit_precision(filter_.windowing.input.dtype.scalar, [&]<class Real>(Real) {
      SmallCall<Real> call{layout, launch.inputs[0].as<Real>(), launch.outputs[0].as<Real>(),
                           static_cast<Real>(filter_.threshold)};
      if (generated_) {
        const Index tiles =
            ceil_div(layout.y.outputs, generated_->height) * ceil_div(layout.x.outputs, generated_->width);
        return loaded_->launch(stream, {{planes * tiles, 1, 1}, generated_->threads}, &call);
      }
      if constexpr (kBuiltWithCuda) {
        if (stream.backend() == Backend::cuda)
          return cuda::for_each_row(stream, planes * layout.y.outputs, layout.x.outputs, SmallMedianKernel<Real>{call});
      }
      dynamic_cast<cpu::Stream&>(stream).post(
          [call, &network = filter_.network](Executor& executor) { run_network(executor, call, network); });
    });
  }

 private:
  const SmallFilter& filter_;
  const std::optional<TileKernel>& generated_;
  std::shared_ptr<const cuda::LoadedKernel> loaded_;
};

class SmallMedian final : public Step {
 public:
  SmallMedian(Signature signature, SmallFilter filter, std::optional<TileKernel> generated = {})
      : Step(std::move(signature)), filter_(std::move(filter)), generated_(std::move(generated)) {}

  [[nodiscard]] std::shared_ptr<const Step> fused_inside(const Fusion& fusion) const override {
    // Bisection spends many times an element-wise step's work on each sample of each window, so compiling pays sooner.
    constexpr Index kRelativeWork = 16;
    const ArraySpec& input = filter_.windowing.input;
    const WindowedLayout layout = filter_.whole_layout();
    const Index samples = layout.z.taps * layout.y.taps * layout.x.taps;
    if (generated_ || input.elements() <= fusion.min_elements / (kRelativeWork * samples)) return nullptr;
    return std::make_shared<SmallMedian>(signature(), filter_,
                                         generate_tile_kernel(layout, filter_.network, input.dtype.scalar));
  }

  void compile(int compute_capability) const override {
    if (generated_) cuda::compile_generated(generated_->source, compute_capability);
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<SmallMedianOperation>(filter_, generated_, device);
  }

 private:
  SmallFilter filter_;
  std::optional<TileKernel> generated_;
};

}  // namespace

bool is_small(const Shape& sides) {
  constexpr Index kLongestSide = 32;
  return sides.size() - std::ranges::count(sides, 1) <= kMaxWindowAxes && element_count(sides) <= kMaxSmallWindow &&
         std::ranges::max(sides) <= kLongestSide;
}

std::shared_ptr<const Step> make_small_median(const ArraySpec& input, const Shape& sides, Boundary boundary,
                                              double threshold) {
  SmallFilter filter{windowing_for(input, sides, boundary), threshold};
  const auto rows = static_cast<int>(filter.whole_layout().y.taps);
  const auto samples = static_cast<int>(element_count(sides));
  // Longer strips share more, until their values overflow a GPU's registers.
  const int strip = rows == 1 ? 1 : samples <= 32 ? 8 : 4;
  filter.network = make_network(rows, samples / rows, strip);
  Signature signature = filter.windowing.signature("median", input.dtype);
  signature.work = kBisectionWork * samples;
  return std::make_shared<SmallMedian>(std::move(signature), std::move(filter));
}

}  // namespace refocal::median
