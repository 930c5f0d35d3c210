#include "stages/focus/layers.hpp"

#include "engine/core/text.hpp"

namespace refocal {

std::vector<double> read_positives(const Value& value, ArrayLoader& loader) {
  if (as_array(value, loader).values.empty()) return {};
  std::vector<double> numbers = as_vector(value, loader).reals();
  for (const double number : numbers) {
    if (number <= 0) value.fail(text("{} must be above 0, not {:g}", value.key, number));
  }
  return numbers;
}

Option thickness_option() {
  return {.name = "thickness",
          .kind = Option::Kind::array,
          .help =
              "the thickness of each flat layer except the last, in metres. The last layer has no bottom, and the "
              "first also extends above depth 0",
          .keys = range_keys()};
}

Layers read_layers(const Options& options, ArrayLoader& loader) {
  const Value* const thickness = options.find("thickness");
  Layers layers{read_positives(options["speed"], loader)};
  if (thickness != nullptr) layers.thicknesses = read_positives(*thickness, loader);
  if (layers.speeds.size() != layers.thicknesses.size() + 1) {
    options["speed"].fail(
        text("speed has {} and thickness {}; each layer has a speed, and all but the last a thickness",
             counted(std::ssize(layers.speeds), "entry", "entries"), layers.thicknesses.size()));
  }
  // The work for a point grows with the layers above it.
  constexpr std::size_t kMaxLayers = 4096;
  if (layers.speeds.size() > kMaxLayers)
    options["speed"].fail(text("speed has {} layers, but at most {} are taken", layers.speeds.size(), kMaxLayers));
  return layers;
}

}  // namespace refocal
