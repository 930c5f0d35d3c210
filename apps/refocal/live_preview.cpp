#include "apps/refocal/live_preview.hpp"

#include "apps/refocal/console.hpp"
#include "apps/refocal/inputs.hpp"
#include "engine/core/clock.hpp"
#include "engine/core/text.hpp"
#include "io/sources/sliced.hpp"

namespace refocal::app {
namespace {

/// The last image, or else so many of the last traces or numbers as make a picture.
std::vector<Slice> latest_frames(const Shape& shape, std::optional<std::size_t> axis) {
  constexpr Index kTraces = 512;
  constexpr Index kNumbers = 2048;
  std::vector<Slice> slices = whole_slices(shape);
  if (!axis) return slices;
  const bool has_images = shape.size() > 2;
  const Index count = std::min(shape[*axis], has_images ? 1 : shape.size() == 2 ? kTraces : kNumbers);
  slices[*axis] = {.axis = *axis, .first = shape[*axis] - count, .count = count, .dropped = has_images};
  return slices;
}

}  // namespace

LivePreview::LivePreview(const std::filesystem::path& picture, OutputRules rules)
    : picture_(picture), rules_(std::move(rules)) {
  const PngFile trial(picture_, rules_);
  rules_.sync = false;
}

void LivePreview::start(const Address& result, std::optional<std::size_t> axis) {
  result_ = result;
  axis_ = axis;
  task_.emplace([this] {
    // Drawing takes a quarter of the time at most.
    constexpr double kMinRest = 0.2;
    const double since = now();
    draw();
    return std::max(kMinRest, 3 * (now() - since));
  });
}

void LivePreview::finish() {
  task_.reset();
  draw();
}

void LivePreview::draw() noexcept try {
  Input input = open_input(result_);
  if (input.source->spec().elements() == 0) return;
  const std::vector<Slice> slices = latest_frames(input.source->spec().shape, axis_);
  const std::unique_ptr<Source> latest = make_sliced_source(std::move(input.source), slices);
  const View view{.shading = {.unit = unit_at(input.address)}};
  const Picture picture = render(*latest, view, [] {}, slice_axes(input.axes, slices));
  PngFile(picture_, rules_).commit(picture);
  rules_.force = true;  // From now on the picture is this run's own.
} catch (const std::exception& error) {
  // A viewer may hold the picture open for a while, which is no reason to end an acquisition.
  if (!std::exchange(has_warned_, true)) tell(text("warning: the preview is not up to date: {}", error.what()));
}

}  // namespace refocal::app
