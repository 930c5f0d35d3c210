#include "preview/margin.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/core/text.hpp"
#include "preview/lettering.hpp"

namespace refocal {
namespace {

// Lengths in dots of the font, so that all grows with the image.
constexpr Index kTickDots = 3;
constexpr Index kGapDots = 3;
constexpr Index kBorderDots = 6;
constexpr Index kBarGapDots = 10;
constexpr Index kBarWidthDots = 8;
constexpr Index kShortestBarDots = 60;
/// Ticks are closer than this only if there would be too few.
constexpr Index kTickSpacingDots = 30;

constexpr std::size_t kEnoughTicks = 3;
constexpr std::size_t kLongestName = 40;

struct Prefix {
  std::string_view letter;
  double factor = 1;
};

/// Other units get none: a file may give "mm" or "degrees_east".
Prefix choose_prefix(std::string_view unit, double magnitude) {
  constexpr std::array<Prefix, 9> kPrefixes{
      {{"T", 1e12}, {"G", 1e9}, {"M", 1e6}, {"k", 1e3}, {"", 1}, {"m", 1e-3}, {"u", 1e-6}, {"n", 1e-9}, {"p", 1e-12}}};
  const bool takes_any = unit == "m" || unit == "Hz";
  const bool takes_small = unit == "s" || unit == "rad";
  for (const Prefix& prefix : kPrefixes) {
    if (magnitude >= prefix.factor && (takes_any || (takes_small && prefix.factor <= 1))) return prefix;
  }
  return {};
}

std::string shortened(const std::string& name) {
  return name.size() <= kLongestName ? name : name.substr(0, kLongestName) + "...";
}

/// With the digits down to 10^`exponent`.
std::string format_number(double value, int exponent) {
  if (value == 0) return "0";
  if (std::abs(exponent) <= 5) return text("{:.{}f}", value, std::max(-exponent, 0));
  const int leading = static_cast<int>(std::floor(std::log10(std::abs(value)) + 1e-9));
  return text("{:.{}e}", value, std::max(leading - exponent, 0));
}

/// At each multiple of `digit` x 10^`exponent`, in units of `factor`.
std::vector<Tick> ticks_at(const Ruler& ruler, double factor, int digit, int exponent) {
  const double step = digit * std::pow(10.0, exponent);
  const auto first = static_cast<Index>(std::ceil(ruler.low / factor / step));
  const auto last = static_cast<Index>(std::floor(ruler.high / factor / step));
  std::vector<Tick> ticks;
  for (Index multiple = first; multiple <= last; ++multiple) {
    const double value = static_cast<double>(multiple) * step;
    ticks.push_back({ruler.pixel_at(value * factor), format_number(value, exponent)});
  }
  return ticks;
}

/// Tries ever finer steps, and keeps the last one that leaves room.
std::vector<Tick> choose_ticks(const Ruler& ruler, double factor, Direction direction, Index dot) {
  if (ruler.span() == 0) return {{ruler.pixel_at(ruler.low), text("{:g}", ruler.low / factor)}};
  std::vector<Tick> chosen;
  for (int exponent = static_cast<int>(std::ceil(std::log10(ruler.span() / factor)));; --exponent) {
    if (exponent < 0 && ruler.counts_samples) return chosen;
    for (const int digit : {5, 2, 1}) {
      std::vector<Tick> ticks = ticks_at(ruler, factor, digit, exponent);
      Index room = kDigitDots + kGapDots;
      if (direction == Direction::across) {
        for (const Tick& tick : ticks) room = std::max(room, letter(tick.number, 1).width + 2 * kGapDots);
      }
      if (chosen.size() >= kEnoughTicks) room = std::max(room, kTickSpacingDots);
      const auto crowded = [&](const Tick& one, const Tick& next) { return next.pixel - one.pixel < room * dot; };
      if (std::ranges::adjacent_find(ticks, crowded) != ticks.end()) return chosen;
      if (!ticks.empty()) chosen = std::move(ticks);
    }
  }
}

/// To be read upwards.
Picture turned(const Picture& line) {
  Picture upright{line.height, line.width};
  for (Index column = line.width; column-- > 0;) {
    for (Index row = 0; row < line.height; ++row) upright.pixels.push_back(line.pixels[row * line.width + column]);
  }
  return upright;
}

/// With the highest value at the top.
Picture draw_scale(const ColourScale& scale, Index width, Index height) {
  Picture bar{width, height};
  for (Index row = 0; row < height; ++row) {
    const double share = (static_cast<double>(row) + 0.5) / static_cast<double>(height);
    bar.pixels.insert(bar.pixels.end(), width,
                      scale.colour_of(std::lerp(scale.limits().high, scale.limits().low, share)));
  }
  return bar;
}

std::string title_of(const std::string& name, const Prefix& prefix, const std::string& unit) {
  return shortened(name) + (unit.empty() ? "" : text(" ({}{})", prefix.letter, shortened(unit)));
}

/// Parts are placed from the image's top left corner, and the sheet is cut to hold them all.
class Sheet {
 public:
  Sheet(Picture image, Index dot) : width_(image.width), height_(image.height), dot_(dot), line_(dot / 2) {
    add_framed(std::move(image), 0);
  }

  void label_left(const Labels& labels) {
    const Index right = -(kTickDots + kGapDots) * dot_;
    Index left = right;
    for (const Tick& tick : labels.ticks) {
      parts_.push_back({filled(kTickDots * dot_, line_, kBlack), -kTickDots * dot_, tick.pixel - line_ / 2});
      const Picture number = letter(tick.number, dot_);
      parts_.push_back({number, right - number.width, tick.pixel - kDigitDots * dot_ / 2});
      left = std::min(left, right - number.width);
    }
    const Picture title = turned(letter(labels.title, dot_));
    // One that is longer than the image sticks out above it, clear of the numbers below.
    const Index spare = height_ - title.height;
    parts_.push_back({title, left - (kLineDots + kGapDots) * dot_, std::min(spare / 2, spare)});
  }

  void label_below(const Labels& labels) {
    const Index top = height_ + (kTickDots + kGapDots) * dot_;
    for (const Tick& tick : labels.ticks) {
      parts_.push_back({filled(line_, kTickDots * dot_, kBlack), tick.pixel - line_ / 2, height_});
      const Picture number = letter(tick.number, dot_);
      parts_.push_back({number, tick.pixel - number.width / 2, top});
    }
    const Picture title = letter(labels.title, dot_);
    parts_.push_back({title, (width_ - title.width) / 2, top + (kLineDots + kGapDots) * dot_});
  }

  void add_bar(const ColourBar& bar) {
    const Index height = std::max(height_, kShortestBarDots * dot_);
    const Index left = width_ + kBarGapDots * dot_;
    const Index edge = left + kBarWidthDots * dot_;
    add_framed(draw_scale(bar.scale, edge - left, height), left);
    const Labels labels = choose_labels(ValueAxis{bar.scale.limits(), bar.name, bar.unit}, height, dot_);
    const Index numbers = edge + (kTickDots + kGapDots) * dot_;
    Index right = numbers;
    for (const Tick& tick : labels.ticks) {
      parts_.push_back({filled(kTickDots * dot_, line_, kBlack), edge, tick.pixel - line_ / 2});
      const Picture number = letter(tick.number, dot_);
      parts_.push_back({number, numbers, tick.pixel - kDigitDots * dot_ / 2});
      right = std::max(right, numbers + number.width);
    }
    const Picture title = turned(letter(labels.title, dot_));
    parts_.push_back({title, right + kGapDots * dot_, (height - title.height) / 2});
  }

  [[nodiscard]] Picture draw() const {
    // With room for a number at either end, so that pictures of one size seldom differ in their margins.
    Index top = -kDigitDots * dot_ / 2;
    Index right = width_ + kBorderDots * dot_;
    Index left = 0;
    Index bottom = 0;
    for (const Part& part : parts_) {
      left = std::min(left, part.left);
      top = std::min(top, part.top);
      right = std::max(right, part.left + part.picture.width);
      bottom = std::max(bottom, part.top + part.picture.height);
    }
    const Index border = kBorderDots * dot_;
    Picture sheet = filled(right - left + 2 * border, bottom - top + 2 * border, kWhite);
    for (const Part& part : parts_) paste(part.picture, part.left - left + border, part.top - top + border, sheet);
    return sheet;
  }

 private:
  struct Part {
    Picture picture;
    Index left = 0;
    Index top = 0;
  };

  void add_framed(Picture picture, Index left) {
    parts_.push_back({filled(picture.width + 2 * line_, picture.height + 2 * line_, kBlack), left - line_, -line_});
    parts_.push_back({std::move(picture), left, 0});
  }

  Index width_;
  Index height_;
  Index dot_;
  /// The thickness of the frame and the ticks.
  Index line_;
  std::vector<Part> parts_;
};

}  // namespace

Labels choose_labels(const Ruler& ruler, Direction direction, Index dot, double reach) {
  const Prefix prefix = choose_prefix(ruler.unit, std::max({-ruler.low, ruler.high, reach}));
  return {title_of(ruler.name, prefix, ruler.unit), choose_ticks(ruler, prefix.factor, direction, dot)};
}

Labels choose_labels(const ValueAxis& values, Index pixels, Index dot) {
  const auto [low, high] = values.limits;
  if (low != high && !can_rule(low, high))
    return {title_of(values.name, {}, values.unit), {{pixels - 1, text("{}", low)}, {0, text("{}", high)}}};
  const Ruler ruler{.name = values.name, .unit = values.unit, .low = low, .high = high, .pixels = pixels};
  Labels labels = choose_labels(ruler, Direction::down, dot);
  for (Tick& tick : labels.ticks) tick.pixel = pixels - 1 - tick.pixel;
  return labels;
}

Index dot_for(const Picture& image) { return std::max<Index>(2, ceil_div(std::max(image.width, image.height), 400)); }

Picture add_margin(Picture image, const Ruler* down, const Ruler& across, const ColourBar& bar) {
  const Index dot = dot_for(image);
  // Sides that are to scale are easier to compare under one prefix.
  const double reach = down != nullptr && is_to_scale(*down, across) ? std::max(down->span(), across.span()) : 0;
  Sheet sheet(std::move(image), dot);
  if (down != nullptr) sheet.label_left(choose_labels(*down, Direction::down, dot, reach));
  sheet.label_below(choose_labels(across, Direction::across, dot, reach));
  sheet.add_bar(bar);
  return sheet.draw();
}

Picture add_margin(Picture plot, const Labels& values, const Ruler& across) {
  const Index dot = dot_for(plot);
  Sheet sheet(std::move(plot), dot);
  sheet.label_left(values);
  sheet.label_below(choose_labels(across, Direction::across, dot));
  return sheet.draw();
}

}  // namespace refocal
