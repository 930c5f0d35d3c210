#include "stages/focus/backproject/option_table.hpp"

#include "engine/core/text.hpp"
#include "stages/focus/backproject/geometry/apertures.hpp"
#include "stages/focus/backproject/geometry/positions.hpp"
#include "stages/focus/layers.hpp"
#include "stages/focus/sampling.hpp"

namespace refocal::backproject {
namespace {

using enum Option::Kind;

Option positions(const char* name, const char* help, const char* matlab_help = "") {
  return {.name = name, .kind = array, .help = help, .matlab_help = matlab_help, .keys = position_keys()};
}

Option per_trace(const char* name, const char* help, std::optional<Value> fallback = std::nullopt) {
  return {.name = name, .kind = array, .help = help, .fallback = std::move(fallback), .keys = range_keys()};
}

Option grid(const char* name) {
  return Option{.name = name,
                .kind = array,
                .help = text("the {} coordinates of the image's points, in metres. They need not be evenly spaced. "
                             "With one number, the image has no such axis. Default: 0",
                             name),
                .keys = range_keys()};
}

OptionTable trace_options() {
  return {
      positions("rx",
                "the positions of the receivers, as an array `(..., 3)` of x, y and z in metres. Any option for "
                "positions also takes `{ x, y, z }`, with a vector or a number for each",
                "the positions of the receivers, as x, y and z in metres: 3-by-N or N-by-3 for X(t, N). Any option for "
                "positions also takes a struct of x, y and z"),
      positions("tx", "the positions of the sources. Default: each trace is sent from its own receiver",
                "the positions of the sources: 3-by-1-by-M for X(t, N, M). Default: each trace is sent from its own "
                "receiver"),
      positions("tx_direction", "for plane waves, the unit vectors along which they travel. Give it instead of `tx`"),
      positions("tx_focus",
                "for a [focused beam](backproject.md#focused-beams) that leaves `tx`, the position of its focus"),
      {.name = "one_way",
       .kind = flag,
       .help = "counts only the way from each point to the receiver, as in photoacoustics and passive listening",
       .fallback = Value::of(false)},
      positions("elements",
                "the positions of an array's elements, from which `rx_index` and `tx_index` pick. Give it instead of "
                "`rx` and `tx`"),
      per_trace("rx_index",
                "the number of each trace's receiver in `elements` or `rx_times`. Default: all of them in turn"),
      per_trace("tx_index", "the number of each trace's source in `elements` or `tx_times`"),
      {.name = "index_base",
       .kind = number,
       .help = "the number of the first element: 0 or 1",
       .fallback = Value::of(0.0),
       .matlab_fallback = Value::of(1.0)},
      per_trace("tx_delay",
                "the time at which the source fires, or at which the plane wave crosses the origin, in seconds",
                Value::of(0.0)),
      per_trace("reference_range",
                "the range whose echo lies at time 0 of the trace, in metres. In SAR it is the distance to the centre "
                "of the scene",
                Value::of(0.0)),
      per_trace("weights", "a real or complex factor that multiplies each trace. Default: 1"),
      {.name = "keep",
       .kind = axes,
       .help = "axes of the traces that are kept instead of summed, for example to get one image for each angle"},
  };
}

OptionTable medium_options() {
  return {
      {.name = "speed",
       .kind = array,
       .help = "the speed of the waves, in metres per second. Give one number, a list for "
               "[layers](backproject.md#layers-surfaces-and-speed-maps), or `{ map, x, z }` for a map of speeds on an "
               "even grid. A map of a volume also has `y`",
       .matlab_help = "the speed of the waves, in metres per second. Give one number, a vector for layers, or a struct "
                      "of map (z-by-x), x and z for speeds on an even grid. A map of a volume also has y",
       .keys = speed_map_keys()},
      thickness_option(),
      positions("surface",
                "a curved boundary between two speeds, as `{ x, z }` for a profile or `{ x, y, z }` for a height map. "
                "Give it instead of `thickness`",
                "a curved boundary between two speeds, as a struct of x and z for a profile, or of x, y and z (x-by-y) "
                "for a height map. Give it instead of `thickness`"),
      {.name = "rx_times",
       .kind = array,
       .help = "[your own travel times](backproject.md#your-own-travel-times) from each receiver to each point, in "
               "seconds, as `(elements..., image...)`. Give it instead of `speed`",
       .matlab_help = "your own travel times from each receiver to each point, in seconds: z-by-x-by-N for X(t, N). "
                      "Give it instead of `speed`"},
      {.name = "tx_times",
       .kind = array,
       .help = "your own travel times from each source to each point, in the same form"},
  };
}

OptionTable image_options() {
  return {
      grid("x"),
      grid("y"),
      grid("z"),
      positions("points",
                "the points to focus on, as positions `(..., 3)`, instead of a grid of `x`, `y` and `z`. The result "
                "has one value for each point, in the same arrangement",
                "the points to focus on, 3-by-P or P-by-3, instead of a grid of `x`, `y` and `z`"),
      {.name = "f_number",
       .kind = number,
       .help = "the depth of a point divided by the width of the receiving [aperture](backproject.md#apertures) that "
               "is used for it. With 0, every receiver counts for every point",
       .fallback = Value::of(0.0)},
      {.name = "tx_f_number",
       .kind = number,
       .help = R"(the same limit for point sources and focused beams, or 0 for none. `"auto"` equals )"
               "`f_number` in a matrix capture, where the sources and the receivers are elements of one "
               "array. Otherwise it is 0",
       .fallback = Value::of("auto")},
      positions("rx_normal", "the directions in which the receivers face. Default: along +z"),
      positions("tx_normal",
                "the directions in which the sources face. Default: those of the receivers in a matrix capture, and "
                "otherwise along +z"),
      {.name = "apodization",
       .help = R"(a window that tapers each aperture: `"none"`, `"hann"` or `{ tukey = a }`)",
       .fallback = Value::of("none"),
       .keys = apodization_keys()},
      {.name = "frequency",
       .kind = interval,
       .help = "for traces that are [sampled in frequency](backproject.md#frequency-samples), the `[first, last]` "
               "frequency in hertz. Give it instead of `sample_rate` and the options after that"},
  };
}

}  // namespace

OptionTable option_table() {
  OptionTable options;
  for (OptionTable part : {trace_options(), medium_options(), image_options(), sampling_options(false)})
    std::ranges::move(part, std::back_inserter(options));
  return options;
}

}  // namespace refocal::backproject
