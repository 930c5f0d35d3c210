#include "stages/fft/window_option.hpp"

#include <cmath>
#include <numbers>

#include "engine/core/text.hpp"
#include "ops/fft/kaiser.hpp"

namespace refocal {
namespace {

/// Beyond this, the Bessel function overflows.
constexpr double kMaxKaiserBeta = 700;

const OptionTable& window_keys() {
  static const OptionTable table{{.name = "kaiser", .kind = Option::Kind::number},
                                 {.name = "tukey", .kind = Option::Kind::number}};
  return table;
}

double cos_of_turns(double turns) { return std::cos(2 * std::numbers::pi * turns); }

/// Returns the window as a function of the place in its period, from 0 to 1.
std::function<double(double)> window_shape(const Value& value) {
  if (value.is("hann")) return [](double t) { return 0.5 - 0.5 * cos_of_turns(t); };
  if (value.is("hamming")) return [](double t) { return 0.54 - 0.46 * cos_of_turns(t); };
  if (value.is("blackman")) return [](double t) { return 0.42 - 0.5 * cos_of_turns(t) + 0.08 * cos_of_turns(2 * t); };
  if (value.kind != Value::Kind::table || value.items.size() != 1)
    value.refuse(R"("none", "hann", "hamming", "blackman", { kaiser = beta } or { tukey = alpha })");
  const Options options(value, window_keys(), "a window");
  const Value& parameter = options.all().items.front();
  const double number = as_finite(parameter);
  if (parameter.key == "kaiser") {
    if (number < 0 || number > kMaxKaiserBeta) parameter.refuse(text("from 0 to {}", kMaxKaiserBeta));
    return [number, peak = kaiser_bell(number, 0)](double t) { return kaiser_bell(number, 2 * t - 1) / peak; };
  }
  if (number < 0 || number > 1) parameter.refuse("from 0 to 1");
  return [number](double t) {
    const double from_end = std::min(t, 1 - t);
    return from_end < number / 2 ? 0.5 - 0.5 * cos_of_turns(from_end / number) : 1;
  };
}

}  // namespace

Option fft_window_option() {
  return {.name = "window",
          .help = R"(a window that multiplies the samples along each of `axes`, before any padding: `"none"`, )"
                  R"(`"hann"`, `"hamming"`, `"blackman"`, `{ kaiser = beta }` or `{ tukey = alpha }`. The windows )"
                  "are periodic, as those of SciPy's `get_window` are",
          .fallback = Value::of("none"),
          .keys = window_keys()};
}

std::vector<double> periodic_window(const Value& value, Index count) {
  const auto shape = window_shape(value);
  if (count == 1) return {1};
  std::vector<double> weights(count);
  for (Index i = 0; i < count; ++i) weights[i] = shape(static_cast<double>(i) / static_cast<double>(count));
  return weights;
}

}  // namespace refocal
