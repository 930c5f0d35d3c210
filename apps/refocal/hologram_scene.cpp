#include "apps/refocal/hologram_scene.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "apps/refocal/console.hpp"
#include "engine/engine.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/pipeline_file.hpp"
#include "simulate/geometry.hpp"

namespace refocal::app {
namespace {

constexpr Index kFrames = 32;
constexpr Index kSide = 512;
constexpr double kPitch = 3.45e-6;

/// From the object to the camera: the opposite of the demo's focus.
constexpr std::string_view kPropagation = R"(
  [[stage]]
  type = "focus"
  method = "angular-spectrum"
  wavelength = 633e-9
  spacing = 3.45e-6
  distance = 0.012)";

/// The share of light that passes a point, in half-widths from the centre: spokes inside a ring of dots.
float transmission(double y, double x, double turn) {
  constexpr double kOpaque = 0.1;
  constexpr Index kDots = 24;
  const double radius = std::hypot(y, x);
  const double angle = std::atan2(y, x) + turn;
  const auto dot = static_cast<double>(floor_mod(std::lround(angle * kDots / (2 * std::numbers::pi)), kDots));
  const double from_dot = std::hypot(radius - 0.75, 0.75 * std::remainder(angle, 2 * std::numbers::pi / kDots));
  const bool covered = (radius < 0.55 && std::sin(18 * angle) > 0) || from_dot < 0.012 + 0.002 * dot;
  return static_cast<float>(covered ? kOpaque : 1);
}

class Target final : public Source {
 public:
  Target() : Source({hologram_spec().shape, {Scalar::float32}}) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    const auto centred = [](Index index) { return 2 * static_cast<double>(index) / kSide - 1; };
    executor.parallel_for(part[0].size * part[1].size, [&](Index row) {
      const Index frame = part[0].begin + row / part[1].size;
      const Index y = part[1].begin + row % part[1].size;
      float* next = into.as<float>() + offset_in({{frame, 1}, {y, 1}, part[2]}, into.region);
      for (Index x = part[2].begin; x < part[2].end(); ++x) {
        *next++ = transmission(centred(y), centred(x), 0.02 * static_cast<double>(frame));
      }
    });
  }
};

class NoisyCamera final : public Sink {
 public:
  explicit NoisyCamera(Sink& film) : Sink(film.spec()), film_(film) {}

  void write(const ConstBlock& block, Executor& executor) override {
    poll_interrupt();
    const auto* const field = block.as<float>();
    std::vector<float> parts(field, field + 2 * element_count(shape_of(block.region)));
    std::mt19937 random(offset_in(block.region, whole(spec().shape)));
    std::normal_distribution<float> noise(0, 0.15F);
    for (float& part : parts) part += noise(random);
    film_.write({reinterpret_cast<const std::byte*>(parts.data()), block.region}, executor);
  }

 private:
  Sink& film_;
};

}  // namespace

ArraySpec hologram_spec() { return {{kFrames, kSide, kSide}, {Scalar::float32, true}}; }

std::vector<Axis> hologram_axes() {
  const std::vector<double> pixels = simulate::evenly(0, (kSide - 1) * kPitch, kSide);
  return {{}, {"y", "m", pixels}, {"x", "m", pixels}};
}

void simulate_holograms(Sink& sink) {
  Target target;
  NoisyCamera camera(sink);
  NoArrays no_arrays;
  const EngineSettings settings{.device = {Backend::cpu}};
  const Lowering lowering = Pipeline(parse_document(kPropagation, {})).lower(target.spec(), no_arrays);
  Engine(settings).prepare(lowering.graph, settings).run(target, camera);
}

}  // namespace refocal::app
