#include "pipeline/options/band_option.hpp"

#include "engine/core/text.hpp"

namespace refocal {

Option band_option(const char* more) {
  return {.name = "band",
          .kind = Option::Kind::interval,
          .help = text("the frequencies to keep, as `[low, high]` in hertz{}", more)};
}

Option taper_option() {
  return {.name = "taper",
          .kind = Option::Kind::number,
          .help =
              "the width of the soft edge just inside each end of `band`, in hertz. Over it, the gain rises "
              R"(from 0 to 1 as a squared sine. `"auto"` is an eighth of the band. With 0 the edges are hard, )"
              "and both ends are kept",
          .fallback = Value::of("auto")};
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

double read_taper(const Options& options, double fallback, double max) {
  const Value* const taper = options.find("taper");
  if (taper == nullptr) return fallback;
  // Half of a band, as typed, may round to more than half of the difference of its edges.
  if (taper->number < 0 || taper->number > max * (1 + 1e-9))
    taper->refuse(text("from 0 to {:g}, half of the band", max));
  return std::min(taper->number, max);
}

}  // namespace refocal
