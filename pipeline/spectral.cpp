#include "pipeline/spectral.hpp"

#include <numeric>

#include "engine/core/text.hpp"
#include "ops/fft/transform.hpp"

namespace refocal {

Option band_option(const char* fallback) {
  return {.name = "band", .kind = Option::Kind::interval, .help = text("[low, high], in hertz; default: {}", fallback)};
}

Option taper_option() {
  return {.name = "taper",
          .kind = Option::Kind::number,
          .help = "the width of each of the band's slopes; default: an eighth of the band"};
}

std::optional<Band> read_band(const Options& options) {
  const Value* const band = options.find("band");
  if (band == nullptr) {
    if (const Value* const taper = options.find("taper")) taper->fail("taper needs band");
    return std::nullopt;
  }
  const auto [low, high] = as_interval(*band);
  if (low >= high) band->refuse("[low, high], with low below high");
  return Band{low, high, read_taper(options, (high - low) / 8, (high - low) / 2)};
}

double read_taper(const Options& options, double fallback, double most) {
  const Value* const taper = options.find("taper");
  if (taper == nullptr) return fallback;
  // Half of a band, as typed, may round to more than half of the difference of its edges.
  if (taper->number < 0 || taper->number > most * (1 + 1e-9))
    taper->refuse(text("from 0 to {:g}, half of the band", most));
  return std::min(taper->number, most);
}

void transform(GraphBuilder& builder, std::vector<std::size_t> axes, FftKind kind) {
  std::ranges::sort(axes);
  if (kind == FftKind::forward) std::ranges::reverse(axes);
  for (const std::size_t axis : axes) {
    if (builder.spec().shape[axis] > 1) builder.apply(make_transform(builder.spec(), axis, kind));
  }
}

Box box_of(const Signature& signature, const Region& domain, std::size_t first, std::size_t count) {
  Box box;
  for (std::size_t i = 0; i < count; ++i) {
    box.at(box.size() - count + i) = {domain[first + i].begin, domain[first + i].size,
                                      signature.domain[first + i].extent};
  }
  return box;
}

std::vector<std::size_t> axis_run(std::size_t first, std::size_t count) {
  std::vector<std::size_t> axes(count);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Shape extents_of(const Shape& shape, const std::vector<std::size_t>& axes) {
  Shape extents;
  for (const std::size_t axis : axes) extents.push_back(shape[axis]);
  return extents;
}

}  // namespace refocal
