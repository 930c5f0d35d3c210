#include "stages/coordinates/coordinates.hpp"

#include <cmath>

#include "engine/core/text.hpp"
#include "pipeline/endless_axis.hpp"
#include "pipeline/sample_spacing.hpp"
#include "pipeline/working_axis.hpp"

namespace refocal {
namespace {

StageResult lower_coordinates(const Variable& input, const Options& options, GraphBuilder& builder) {
  const std::size_t place = working_axis_of(input, options, builder);
  const Index count = endless_axis(input.array, builder) == place ? 2 : builder.spec(input.array).shape[place];
  std::vector<Axis> axes = input.axes;
  Axis axis = std::exchange(axes[place], {});
  if (const Value* const label = options.find("label")) {
    if (!is_identifier(label->text)) label->refuse("a name of letters, digits and underscores");
    if (std::ranges::count(axes, label->text, &Axis::name) > 0)
      label->fail(text(R"(another axis is called "{}" already)", label->text));
    axis.name = label->text;
  }
  if (!axis.is_known()) options.all().fail("this axis has no name yet, so coordinates needs a label");
  if (count > kMaxOptionElements) {
    options.all().fail(text("an axis with coordinates has at most {} samples, not {}; frame and fft take a sample_rate",
                            kMaxOptionElements, count));
  }
  if (axis.coordinates.empty()) axis.coordinates = SampleSpacing{}.axis(count).coordinates;

  const double scale = options["scale"].number;
  const double offset = options["offset"].number;
  if (scale == 0) options["scale"].refuse("a number other than 0");
  for (double& coordinate : axis.coordinates) {
    coordinate = coordinate * scale + offset;
    if (!std::isfinite(coordinate)) options["scale"].fail("scale and offset make the coordinates overflow");
  }
  if (scale != 1 || offset != 0) {
    axis.exact.clear();
    axis.attributes.clear();
  }
  if (const Value* const unit = options.find("unit")) axis.unit = unit->text;
  axes[place] = std::move(axis);
  return {input.array, std::move(axes)};
}

}  // namespace

StageType coordinates_stage() {
  using enum Option::Kind;
  return {
      .type = "coordinates",
      .group = "Signals",
      .summary = "Gives an axis a name, a unit and coordinates, or rescales those that it has.",
      .help =
          "Each coordinate c becomes c * scale + offset. An axis that has no coordinates yet is first numbered 0, 1, 2 "
          "and so on. The samples do not change.",
      .options =
          {
              {.name = "label",
               .kind = word,
               .help = "the name of the axis. It is required if the axis has no name yet"},
              {.name = "unit",
               .kind = word,
               .help = R"(the unit of the coordinates, such as `"m"` or `"m/s"`. Default: the unit that they already )"
                       "have"},
              {.name = "scale",
               .kind = number,
               .help = "the factor that multiplies the coordinates. For an axis that has none yet, it is the spacing "
                       "of the samples",
               .fallback = Value::of(1.0),
               .takes_any_unit = true},
              {.name = "offset",
               .kind = number,
               .help = "the number that is added after scaling",
               .fallback = Value::of(0.0),
               .takes_any_unit = true},
              {.name = "axis", .kind = axes, .help = "the axis to describe", .fallback = Value::of(-1.0)},
          },
      .example = {"label = \"depth\"\nunit = \"m\"\nscale = 2.5e-6\n"},
      .see_also = {"fft", "frame"},
      .lower = lower_coordinates,
      .keeps_values = true,
  };
}

}  // namespace refocal
