#include "io/formats/tiff/imagej.hpp"

#include <tiff.h>

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/tiff/series.hpp"

namespace refocal::tiff {
namespace {

/// ImageJ writes the micro sign as Java's escape or in Latin-1.
std::string imagej_unit(std::string_view written) {
  for (const std::string_view micro : {R"(\u00B5)", R"(\u00b5)", R"(\u03BC)", "\xB5"}) {
    if (written.starts_with(micro)) return text("u{}", printable(written.substr(micro.size())));
  }
  return written == R"(\u00C5)" ? "angstrom" : printable(written);
}

/// Of the axis x, y or z. ImageJ gives its origin as the place of 0, in samples.
Spacing imagej_spacing(std::string_view description, const std::string& axis, double step) {
  std::string_view unit = imagej_value(description, axis + "unit");
  if (unit.empty()) unit = imagej_value(description, "unit");
  const double origin = parse_real(imagej_value(description, axis + "origin")).value_or(0);
  return in_si_units({step, imagej_unit(unit), -origin * step});
}

PixelSize imagej_pixel_size(const Tags& tags, std::string_view description) {
  if (imagej_value(description, "unit").empty()) return stated_pixel_size(tags);
  const auto side = [&](const std::string& axis, Index tag) {
    const double resolution = tags.rational(tag);
    return imagej_spacing(description, axis, resolution == 0 ? 0 : 1 / resolution);
  };
  return {side("y", TIFFTAG_YRESOLUTION), side("x", TIFFTAG_XRESOLUTION)};
}

/// The axes outside a page, from the slowest.
Dimensions imagej_dimensions(const Contents& contents, std::string_view description) {
  const auto count = [&](std::string_view key) {
    return std::max<Index>(parse_integer(imagej_value(description, key)).value_or(1), 1);
  };
  const auto real = [&](std::string_view key) { return parse_real(imagej_value(description, key)).value_or(0); };
  const std::string_view time_unit = imagej_value(description, "tunit");
  const Dimension t{count("frames"), "t",
                    in_si_units({real("finterval"), time_unit.empty() ? "s" : imagej_unit(time_unit)})};
  const Dimension z{count("slices"), "z", imagej_spacing(description, "z", real("spacing"))};
  Dimension channel{count("channels"), "channel"};

  // Bio-Formats and others count a page's samples as channels.
  const Index present = std::ssize(contents.stack);
  const Index volumes = element_count({t.length, z.length});
  if (channel.length == contents.format().spec.shape[kSamples] && (count("images") == volumes || present == volumes))
    channel.length = 1;
  if (channel.length == 1 && volumes == 1) return {{std::max(count("images"), present)}};

  std::string order = lower_case(imagej_value(description, "order"));
  if (!std::ranges::is_permutation(order, std::string_view("czt"))) order = "czt";
  Dimensions outer;
  for (const char letter : order) outer.insert(outer.begin(), letter == 'c' ? channel : letter == 'z' ? z : t);
  return outer;
}

}  // namespace

std::optional<std::string> imagej_description(const Tags& tags) {
  for (const std::string& words : tags.descriptions()) {
    if (words.starts_with("ImageJ=") || words.starts_with("SCIFIO=")) return words;
  }
  return std::nullopt;
}

std::string_view imagej_value(std::string_view description, std::string_view key) {
  for (const std::string_view line : split(description, '\n')) {
    if (line.starts_with(key) && line.substr(key.size()).starts_with('=')) return line.substr(key.size() + 1);
  }
  return {};
}

std::optional<Series> imagej_series(const Contents& contents) {
  const std::optional<std::string> description = imagej_description(contents.tags);
  if (!description) return std::nullopt;
  Dimensions outer = imagej_dimensions(contents, *description);
  const PixelSize pixel = imagej_pixel_size(contents.tags, *description);
  const Index promised = element_count(lengths_of(outer));
  const Index present = std::ssize(contents.stack);
  if (promised == present) return hyperstack(contents, outer, "ImageJ", pixel);

  // Past 4 GiB only the first page has a directory, and the others follow its pixels.
  const Index room = room_for_pages(contents, contents.stack.front());
  if (present < promised && room >= promised) {
    Series series = stack_pages(outer, {contents.stack.front()}, pixel);
    series.is_counted = true;
    return series;
  }
  if (present == 1 && room > 1) throw InputError(text("it is truncated: it has {} of {} pages", room, promised));

  // Each part of a split recording describes the whole, and other programs add pages without counting them.
  std::erase_if(outer, [](const Dimension& dimension) { return dimension.length == 1; });
  const bool has_spare_pages = outer.size() > 1 && present > promised;
  if (outer.size() == 1) {
    outer.front().length = present;
  } else if (!has_spare_pages) {
    outer = {{present}};
  }
  const auto first = contents.stack.begin();
  Series series = stack_pages(outer, {first, first + (has_spare_pages ? promised : present)}, pixel);
  series.warnings.push_back(text("its ImageJ metadata describes {} pages, but it has {}, so it is read as {}", promised,
                                 present, format_shape(lengths_of(series.dimensions))));
  return series;
}

}  // namespace refocal::tiff
