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
  return Option{
      .name = name,
      .kind = array,
      .help = text("the grid's coordinates along {}, which may be uneven. One number gives no axis. Default: 0", name),
      .keys = range_keys()};
}

OptionTable trace_options() {
  return {
      positions("rx",
                "the receivers' positions `(..., 3)`, as x, y and z in metres. Any positions may also be `{ x, y, z }` "
                "of vectors or numbers",
                "the receivers' positions, as x, y and z in metres: 3-by-N or N-by-3 for X(t, N). Any positions may "
                "also be a struct of x, y and z"),
      positions("tx", "the sources' positions. Default: each trace is sent from its receiver",
                "the sources' positions: 3-by-1-by-M for X(t, N, M). Default: `rx`"),
      positions("tx_direction", "instead of `tx`: unit vectors along which plane waves travel"),
      positions("tx_focus", "the point towards which a [focused beam](backproject.md#focused-beams) leaves `tx`"),
      {.name = "one_way",
       .kind = flag,
       .help = "there is no outward leg, as in photoacoustics and passive listening",
       .fallback = Value::of(false)},
      positions("elements", "instead of `rx` and `tx`: the positions of an array, from which the indices pick"),
      per_trace("rx_index", "each trace's receiver among `elements`, or in `rx_times`. Default: all in turn"),
      per_trace("tx_index", "each trace's source among `elements`, or in `tx_times`"),
      {.name = "index_base",
       .kind = number,
       .help = "the index of the first element: 0 or 1",
       .fallback = Value::of(0.0),
       .matlab_fallback = Value::of(1.0)},
      per_trace("tx_delay", "when the source fires, or the plane wave crosses the origin", Value::of(0.0)),
      per_trace("reference_range", "the range whose echo the trace has at time 0", Value::of(0.0)),
      per_trace("weights", "a real or complex factor for each trace. Default: 1"),
      {.name = "keep",
       .kind = axes,
       .help = "axes of traces that are not summed, so that each angle, say, has its own image"},
  };
}

OptionTable medium_options() {
  return {
      {.name = "speed",
       .kind = array,
       .help = "in metres a second: one number, a list for [layers](backproject.md#wave-paths), or `{ map, x, z }` on "
               "an even grid, with `y` too for a volume",
       .matlab_help = "in metres a second: one number, a vector for layers, or a struct of map (z-by-x), x and z on an "
                      "even grid, with y too for a volume",
       .keys = speed_map_keys()},
      thickness_option(),
      positions(
          "surface",
          "instead of `thickness`: one curved boundary, as `{ x, z }` of a profile, or `{ x, y, z }` of a height map",
          "instead of `thickness`: one curved boundary, as a struct of x and z for a profile, or of x, y and z "
          "(x-by-y) for a height map"),
      {.name = "rx_times",
       .kind = array,
       .help = "instead of `speed`: your own seconds from each receiver to each point, `(elements..., image...)`",
       .matlab_help = "instead of `speed`: your own seconds from each receiver to each point: z-by-x-by-N for X(t, N)"},
      {.name = "tx_times", .kind = array, .help = "the same for the sources"},
  };
}

OptionTable image_options() {
  return {
      grid("x"),
      grid("y"),
      grid("z"),
      positions("points", "instead of a grid: positions `(..., 3)`, whose other axes become the result's",
                "instead of a grid: positions, 3-by-P or P-by-3"),
      {.name = "f_number",
       .kind = number,
       .help = "depth over the width of a receiver's square [aperture](backproject.md#apertures), or 0 for no limit",
       .fallback = Value::of(0.0)},
      {.name = "tx_f_number",
       .kind = number,
       .help =
           R"(the same for point sources and beams, or 0 for no limit. `"auto"` is `f_number` in a matrix capture, where sources and receivers are elements of one array, and otherwise 0)",
       .fallback = Value::of("auto")},
      positions("rx_normal", "the directions that the receivers face. Default: +z"),
      positions(
          "tx_normal",
          "the directions that the sources face. Default: as the receivers in a matrix capture, and otherwise +z"),
      {.name = "apodization",
       .help = R"(tapers each aperture: `"none"`, `"hann"` or `{ tukey = a }`)",
       .fallback = Value::of("none"),
       .keys = apodization_keys()},
      {.name = "frequency",
       .kind = interval,
       .help = "`[first, last]` of [frequency samples](backproject.md#frequency-samples), instead of the options for "
               "time samples that follow"},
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
