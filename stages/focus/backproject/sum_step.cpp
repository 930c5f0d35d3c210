#include "stages/focus/backproject/sum_step.hpp"

#include "engine/backends/cpu/stream.hpp"
#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "ops/device_counter.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/scratch.hpp"
#include "stages/focus/backproject/image_spread.hpp"
#include "stages/focus/backproject/sum.hpp"

namespace refocal::backproject {
namespace {

/// A block has enough tables that reading and writing the image again for each one costs little.
constexpr Index kBlockBytes = 128 * kMiB;
/// Up to this radius in wavelengths, single precision finds paths within a tile to about a milliradian.
constexpr double kWidestSingleTile = 1000;
/// Within this many radii of a tile's middle, an element's distances are more exact from their components.
constexpr double kTouchingRadii = 1.25;
/// Adding a trace to a pixel takes as long as this many multiply-adds.
constexpr double kWorkPerPoint = 50;

bool needs_double(double tile_radius, double wavelength) { return tile_radius > kWidestSingleTile * wavelength; }

/// Asks that chunks have about `count` elements of these axes, and at least `side` along each.
void ask_for(Index count, Index side, std::span<DomainAxis> axes) {
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    axes[axis].worthwhile = std::min(axes[axis].extent, std::max(count, side));
    count = ceil_div(count, std::max<Index>(axes[axis].extent, 1));
  }
}

/// The domain is (frames..., pixels..., traces...).
Signature signature_for(const ArraySpec& input, const Geometry& geometry, const Image& image,
                        const Upsampling& upsampling, const ImageSpread& spread) {
  const Index table_size = upsampling.map.outputs();
  const std::size_t batch = input.rank() - 1 - geometry.shape.size();
  const std::size_t kept = batch + image.shape.size();
  Signature signature{
      .name = text("upsample to {} and sum {}", table_size, counted(std::ssize(geometry.traces), "trace")),
      .outputs = {{input.dtype.as_complex(), axis_run(0, kept), Accumulation::sum}}};
  const bool is_wide =
      needs_double(spread.tile_radius(Tiling(spread.box_of(image.shape))), geometry.speed / upsampling.fastest);
  (is_wide ? signature.work_in_double : signature.work) = kWorkPerPoint;
  for (const Shape& shape : {extents_of(input.shape, axis_run(0, batch)), image.shape, geometry.shape}) {
    for (const Index extent : shape) signature.domain.push_back({extent});
  }
  signature.inputs = {following(axis_run(0, batch)), following(axis_run(kept, geometry.shape.size()))};
  std::ranges::copy(signature.inputs[1], std::back_inserter(signature.inputs[0]));
  if (!image.points.empty()) signature.inputs.push_back(following(axis_run(batch, image.shape.size())));
  for (std::vector<AxisUse>& uses : signature.inputs) uses.emplace_back();

  // Frames share their delays, each part of an image upsamples all traces anew, and each part of the traces makes a
  // whole image that the host must add up.
  const Index trace_bytes = input.shape.back() * input.dtype.bytes();
  const Index frame_bytes =
      std::ssize(geometry.traces) * trace_bytes + image.count() * input.dtype.as_complex().bytes();
  const std::span<DomainAxis> domain(signature.domain);
  ask_for(std::min<Index>(256 * kMiB / frame_bytes, kFramesPerStack), 1, domain.first(batch));
  ask_for(std::max(256 * table_size, kMiB), 32, domain.subspan(batch, image.shape.size()));
  ask_for(kGiB / trace_bytes, 1, domain.subspan(kept));
  return signature;
}

/// How many frames and traces a chunk has, or a block of it that is upsampled at a time.
struct Counts {
  Index frames = 0;
  Index traces = 0;
};

class SumStep final : public Step {
 public:
  SumStep(const ArraySpec& input, const Geometry& geometry, const Image& image, Upsampling upsampling,
          const ImageSpread& spread)
      : Step(signature_for(input, geometry, image, upsampling, spread)),
        batch_axes_(input.rank() - 1 - geometry.shape.size()),
        image_axes_(image.shape.size()),
        samples_(input.shape.back()),
        map_(std::move(upsampling.map)),
        wavelength_(geometry.speed / upsampling.fastest),
        is_grid_(image.points.empty()),
        spread_(spread) {
    constexpr double kEndless = std::numeric_limits<float>::max() / 2;
    const auto [first, last] = upsampling.record.value_or(std::pair{-kEndless, kEndless});
    lookup_ = {geometry.sending,
               geometry.f_number,
               geometry.tx_f_number,
               upsampling.rate / geometry.speed,
               upsampling.frequency / geometry.speed,
               -upsampling.first_time * upsampling.rate,
               first,
               last,
               map_.outputs(),
               !upsampling.record};
    for (std::size_t axis = 0; is_grid_ && axis < sides_.size(); ++axis) {
      const std::vector<double> values = image.coordinates(axis);
      sides_.at(axis) = {std::ssize(grid_), !image.grid.at(axis).shape.empty()};
      grid_.insert(grid_.end(), values.begin(), values.end());
    }
  }

  [[nodiscard]] Index constant_bytes() const override {
    return map_.constant_bytes() + carved_bytes(std::ssize(grid_) * Index{sizeof(double)}) + kBufferAlignment;
  }

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    const Counts chunk = counts_of(tile);
    const Index tables = std::min(chunk.frames * chunk.traces, max_tables());
    return carved_bytes(tables * table_bytes()) + map_.scratch_bytes(tables);
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<Prepared>(*this, device);
  }

 private:
  /// Describes the image along y, x or z.
  struct Side {
    Index first_in_grid = 0;
    bool is_axis = false;
  };

  class Prepared final : public Operation {
   public:
    Prepared(const SumStep& step, Device& device)
        : step_(step),
          mapper_(step.map_, device),
          grid_(step.is_grid_ ? device.upload(step.grid_) : Buffer{}),
          non_finite_(device) {}

    void reserve(const Shape& tile) override {
      const Counts chunk = step_.counts_of(tile);
      const Counts block = step_.block_of(chunk);
      const bool whole_frames = block.traces == chunk.traces;
      mapper_.reserve(whole_frames ? block.frames * block.traces : block.traces);
      mapper_.reserve(whole_frames ? chunk.frames % block.frames * block.traces : chunk.traces % block.traces);
    }

    void enqueue(Stream& stream, const Launch& launch) override {
      const Pixels pixels = step_.pixels_of(launch, grid_.as<double>());
      const double radius = step_.spread_.tile_radius(pixels.tiling);
      if (step_.map_.input.scalar == Scalar::float64) return sum_blocks<double, double>(stream, launch, pixels, radius);
      if (needs_double(radius, step_.wavelength_)) return sum_blocks<float, double>(stream, launch, pixels, radius);
      sum_blocks<float, float>(stream, launch, pixels, radius);
    }

    void conclude(Diagnostics& diagnostics) override { diagnostics.add(kSpreadNonFinite, non_finite_.take()); }

   private:
    template <class Real, class Length>
    void sum_blocks(Stream& stream, const Launch& launch, const Pixels& pixels, double radius) const {
      const Counts chunk = step_.counts_of(shape_of(launch.domain));
      const Counts block = step_.block_of(chunk);
      const Index frame_size = element_count(shape_of(launch.outputs[0].region)) / chunk.frames;
      std::span<std::byte> scratch = launch.scratch;
      std::byte* const tables = carve(scratch, block.frames * block.traces * step_.table_bytes());
      Sum<Real, Length> call = step_.call_for<Real, Length>(pixels, radius);
      call.tables = reinterpret_cast<const Complex<Real>*>(tables);
      for (Index frame = 0; frame < chunk.frames; frame += block.frames) {
        for (Index trace = 0; trace < chunk.traces; trace += block.traces) {
          call.frames = std::min(block.frames, chunk.frames - frame);
          call.trace_count = std::min(block.traces, chunk.traces - trace);
          call.traces = launch.inputs[1].as<Trace>() + trace;
          call.images = launch.outputs[0].as<Complex<Real>>() + frame * frame_size;
          call.adds = trace > 0;
          // Whole frames follow each other in the input, and go in one call.
          const Index together = call.trace_count == chunk.traces ? call.frames : 1;
          for (Index done = 0; done < call.frames; done += together) {
            const Index first = ((frame + done) * chunk.traces + trace) * step_.samples_;
            mapper_.enqueue(stream, together * call.trace_count,
                            {launch.inputs[0].data + first * step_.map_.input.bytes(), step_.samples_},
                            {tables + done * call.trace_count * step_.table_bytes(), call.lookup.size}, scratch,
                            non_finite_.address());
          }
          launch_sum(stream, call);
        }
      }
    }

    template <class Call>
    static void launch_sum(Stream& stream, const Call& call) {
      if constexpr (kBuiltWithCuda) {
        if (stream.backend() == Backend::cuda) return sum_on_gpu(stream, call);
      }
      dynamic_cast<cpu::Stream&>(stream).post([call](Executor& executor) { sum_on_cpu(executor, call); });
    }

    const SumStep& step_;
    LineMapper mapper_;
    Buffer grid_;
    DeviceCounter non_finite_;
  };

  [[nodiscard]] Index table_bytes() const { return map_.outputs() * map_.input.as_complex().bytes(); }
  [[nodiscard]] Index max_tables() const { return std::max<Index>(kBlockBytes / table_bytes(), 1); }

  [[nodiscard]] Counts counts_of(const Shape& tile) const {
    return {element_count(tile, 0, batch_axes_), element_count(tile, batch_axes_ + image_axes_, tile.size())};
  }

  [[nodiscard]] Counts block_of(Counts chunk) const {
    const Index max_frames = std::min(chunk.frames, max_tables());
    const Index sharing = max_frames >= kFramesPerStack ? kFramesPerStack : std::min<Index>(max_frames, kFramesAtOnce);
    if (sharing * chunk.traces > max_tables()) return {sharing, max_tables() / sharing};
    return {std::min(chunk.frames, max_tables() / chunk.traces / sharing * sharing), chunk.traces};
  }

  [[nodiscard]] Pixels pixels_of(const Launch& launch, const double* grid) const {
    const std::span<const Interval> region = std::span(launch.domain).subspan(batch_axes_, image_axes_);
    const Tiling tiling(spread_.box_of(shape_of({region.begin(), region.end()})));
    if (!is_grid_) return {tiling, launch.inputs[2].as<Point>(), {}};
    std::array<const double*, 3> firsts{};
    for (std::size_t axis = 0, used = 0; axis < sides_.size(); ++axis)
      firsts.at(axis) = grid + sides_.at(axis).first_in_grid + (sides_.at(axis).is_axis ? region[used++].begin : 0);
    return {tiling, nullptr, firsts};
  }

  template <class Real, class Length>
  [[nodiscard]] Sum<Real, Length> call_for(const Pixels& pixels, double radius) const {
    Sum<Real, Length> call{.lookup = lookup_, .pixels = pixels};
    // The series in pixel_offsets.hpp leaves out less than radius^4 / (2 distance^3). It is used only from the distance
    // where that is below the rounding error.
    const double error = std::numeric_limits<Length>::epsilon() / 4;
    call.lookup.radius = radius;
    call.lookup.far = radius / std::cbrt(2 * error);
    const double legs = lookup_.sending == Sending::from_receiver ? 2 : 1;
    call.samples_per_metre = static_cast<Length>(legs * lookup_.samples_per_metre);
    call.cycles_per_metre = static_cast<Length>(legs * lookup_.cycles_per_metre);
    call.twice_f_number = static_cast<Length>(2 * lookup_.f_number);
    call.twice_tx_f_number = static_cast<Length>(2 * lookup_.tx_f_number);
    call.touching = static_cast<Length>(kTouchingRadii * radius);
    call.mask = lookup_.repeats ? static_cast<std::uint32_t>(lookup_.size - 1) : ~std::uint32_t{0};
    return call;
  }

  std::size_t batch_axes_;
  std::size_t image_axes_;
  Index samples_;
  LineMap map_;
  double wavelength_;
  bool is_grid_;
  ImageSpread spread_;
  Lookup lookup_{};
  std::array<Side, 3> sides_;
  /// The grid's coordinates: all y, then all x, then all z.
  std::vector<double> grid_;
};

}  // namespace

std::shared_ptr<const Step> make_sum(const ArraySpec& traces, const Geometry& geometry, const Image& image,
                                     Upsampling upsampling) {
  return std::make_shared<SumStep>(traces, geometry, image, std::move(upsampling), ImageSpread(image));
}

}  // namespace refocal::backproject
