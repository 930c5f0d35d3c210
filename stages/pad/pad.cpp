#include "stages/pad/pad.hpp"

#include "engine/core/text.hpp"
#include "ops/layout/padding.hpp"
#include "pipeline/box_option.hpp"
#include "pipeline/options/boundary_option.hpp"

namespace refocal {
namespace {

constexpr Index kWidestMargin = Index{1} << 32;

std::vector<Margins> read_margins(const Value& width, const Variable& input, const GraphBuilder& builder) {
  const bool is_list = width.kind == Value::Kind::list;
  // A flat pair could mean two axes or two ends, so it is refused.
  const auto is_pair = [](const Value& item) { return item.kind == Value::Kind::list && item.items.size() == 2; };
  if (is_list && !std::ranges::all_of(width.items, is_pair))
    width.refuse("a number, or a list of [before, after] such as [[0, 4], [2, 2]]");
  const std::vector<Value> items = for_last_axes(width, input, builder);
  std::vector<Margins> margins(builder.spec(input.array).rank() - items.size());
  for (const Value& item : items) {
    const std::vector<Value> ends = as_items(item);
    margins.push_back({as_integer(ends.front(), 0, kWidestMargin), as_integer(ends.back(), 0, kWidestMargin)});
  }
  return margins;
}

/// Goes on beyond each end with the step that the coordinates have there.
template <class Coordinate>
std::vector<Coordinate> extrapolated(const std::vector<Coordinate>& known, Margins margins) {
  std::vector<Coordinate> all;
  for (Index i = margins.before; i > 0; --i)
    all.push_back(known[0] - static_cast<Coordinate>(i) * (known[1] - known[0]));
  all.insert(all.end(), known.begin(), known.end());
  for (Index i = 1; i <= margins.after; ++i)
    all.push_back(known.back() + static_cast<Coordinate>(i) * (known.back() - known.end()[-2]));
  return all;
}

Axis padded_axis(Axis axis, Margins margins) {
  if (margins.before + margins.after == 0) return axis;
  if (axis.coordinates.size() < 2) return {};
  axis.coordinates = extrapolated(axis.coordinates, margins);
  const auto [low, high] = std::ranges::minmax(axis.coordinates);
  if (!std::isfinite(high - low)) return {};
  const bool fits_integers = std::max({-low, high, high - low}) < 0x1p63;
  axis.exact = fits_integers && !axis.exact.empty() ? extrapolated(axis.exact, margins) : std::vector<std::int64_t>{};
  return axis;
}

StageResult lower_pad(const Variable& input, const Options& options, GraphBuilder& builder) {
  const Shape shape = builder.spec(input.array).shape;
  const Value& width = options["width"];
  const std::vector<Margins> margins = read_margins(width, input, builder);
  std::vector<Axis> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && margins[axis].before + margins[axis].after > 0)
      width.fail(text("width pads an empty axis of {}", width.origin.show(shape)));
    axes.push_back(padded_axis(input.axes[axis], margins[axis]));
  }
  const ArrayId padded =
      add_padding(builder.graph, builder.without_rounding(input.array), margins, read_boundary(options));
  return {builder.without_rounding(padded), std::move(axes)};
}

}  // namespace

StageType pad_stage() {
  return {
      .type = "pad",
      .group = "Reshaping",
      .summary = "Makes an array larger by adding samples at its edges.",
      .help = "Values are copied exactly. Coordinates continue with the spacing that they have at each end.",
      .result = "larger by `width`",
      .options =
          {
              {.name = "width",
               .kind = Option::Kind::margins,
               .help = "how many samples to add: one number for both ends of the last two axes, or `[[before, after], "
                       "...]` with a pair for each of the last axes",
               .matlab_help = "how many samples to add: one number for both ends of the first two dimensions, or a row "
                              "[BEFORE AFTER] for each of the first dimensions",
               .required = true},
              boundary_option(),
          },
      .positional = {"width", "boundary"},
      .example = {.options = "width = [[0, 4], [2, 2]]\nboundary = \"replicate\"\n",
                  .matlab = "padded = refocal.pad(rand(64, 48, 10, 'single'), [2 2; 0 4], 'replicate');\n"},
      .see_also = {"select"},
      .lower = lower_pad,
      .keeps_values = true,
  };
}

}  // namespace refocal
