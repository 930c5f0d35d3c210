#include "pipeline/ensemble_axis.hpp"

#include "pipeline/colour_check.hpp"

namespace refocal {

Option ensemble_option() {
  return {.name = "axis",
          .kind = Option::Kind::axes,
          .help =
              "the axis that counts the frames. The axes after it hold the pixels, and any axes before it count "
              "separate ensembles",
          .matlab_help =
              "the dimension that counts the frames. The dimensions before it hold the pixels, and any after it count "
              "separate ensembles",
          .fallback = Value::of(0.0)};
}

std::size_t read_ensemble_axis(const Variable& input, const Options& options, const GraphBuilder& builder) {
  const Value& axis = options["axis"];
  const std::vector<std::size_t> axes = as_axes(axis, builder.spec(input.array).rank());
  if (axes.size() != 1) axis.refuse("one axis");
  refuse_colour_in(axis, input, builder);
  return axes.front();
}

}  // namespace refocal
