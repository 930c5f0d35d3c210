// The arrays that tifffile describes, each in its first page, as {"shape": [4, 6, 8]} or formerly as shape=(4, 6, 8).

#include <nlohmann/json.hpp>

#include <algorithm>

#include "engine/core/colour_axis.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/tiff/series.hpp"

namespace refocal::tiff {
namespace {

struct ShapeNote {
  Dimensions dimensions;
  /// Whether only the first page has a directory.
  bool is_truncated = false;
};

std::optional<ShapeNote> parse_shape_note(std::string description) {
  if (description.starts_with("shape=(") && description.ends_with(')')) {
    const std::string list = description.substr(description.find('(') + 1);
    description = text(R"({{"shape": [{}]}})", list.substr(0, list.find_last_not_of(",)") + 1));
  }
  if (!description.starts_with('{')) return std::nullopt;
  // Python writes these words, which JSON lacks.
  for (const std::string_view word : {"NaN", "Infinity"}) {
    for (std::size_t at = description.find(word); at != std::string::npos; at = description.find(word, at))
      description.replace(at, word.size(), word.size(), '1');
  }
  const auto json = nlohmann::json::parse(description, nullptr, false);
  const auto shape = json.find("shape");
  const auto is_extent = [](const nlohmann::json& extent) {
    return extent.is_number_integer() && extent.get<Index>() > 0;
  };
  if (shape == json.end() || !shape->is_array() || !std::all_of(shape->begin(), shape->end(), is_extent))
    return std::nullopt;
  if (std::ssize(*shape) > kMaxAxes) throw InputError(text("it has more than {} axes", kMaxAxes));
  const auto axes = json.find("axes");
  const std::string letters = axes != json.end() && axes->is_string() ? axes->get<std::string>() : "";
  const auto truncated = json.find("truncated");
  ShapeNote note{.is_truncated = truncated != json.end() && *truncated == true};
  for (std::size_t axis = 0; axis < shape->size(); ++axis)
    note.dimensions.push_back({shape->at(axis), letters.size() == shape->size() ? axis_name(letters[axis]) : ""});
  return note;
}

/// Moves planar samples to the end. Returns nothing unless the axes end in a page's.
std::optional<Dimensions> with_samples_last(Dimensions dimensions, const PageFormat& format) {
  Shape stored = format.spec.shape;
  if (format.is_planar()) std::rotate(stored.begin(), stored.end() - 1, stored.end());
  std::erase(stored, 1);
  auto axis = dimensions.rbegin();
  for (auto extent = stored.rbegin(); extent != stored.rend(); ++extent, ++axis) {
    axis = std::find_if(axis, dimensions.rend(), [](const Dimension& dimension) { return dimension.length != 1; });
    if (axis == dimensions.rend() || axis->length != *extent) return std::nullopt;
  }
  if (format.is_planar()) std::rotate(axis.base(), axis.base() + 1, dimensions.end());
  return dimensions;
}

void describe_page_axes(const Tags& tags, const Shape& page, Dimensions& dimensions) {
  const PageAxes axes = page_axes(lengths_of(dimensions), page);
  if (const auto samples = axes[kSamples]) dimensions[*samples].name = kColourAxis;
  const PixelSize pixel = stated_pixel_size(tags);
  for (const auto& [axis, name, spacing] :
       {std::tuple{axes[kRows], "y", pixel.y}, std::tuple{axes[kColumns], "x", pixel.x}}) {
    if (!axis || spacing.step == 0) continue;
    Dimension& dimension = dimensions[*axis];
    if (dimension.name.empty()) dimension.name = name;
    if (dimension.name == name) dimension.spacing = spacing;
  }
}

/// The array that begins with the first of these pages. Returns nothing if that has no note which fits it.
std::optional<Series> next_array(const Contents& contents, const Tags& tags, std::span<const Page> pages) {
  std::optional<ShapeNote> note;
  for (const std::string& description : tags.descriptions()) note = note ? note : parse_shape_note(description);
  const Page& first = pages.front();
  if (!note || !first.format) return std::nullopt;
  const PageFormat& format = *first.format;
  const Shape saved = lengths_of(note->dimensions);
  // A program that crops or converts pages may keep their description.
  std::optional<Dimensions> dimensions = with_samples_last(note->dimensions, format);
  if (!dimensions) return std::nullopt;
  describe_page_axes(tags, format.spec.shape, *dimensions);

  Series series{.dimensions = std::move(*dimensions),
                .saved_as = format.is_planar() ? saved : Shape{},
                .is_counted = true,
                .is_minor = !first.is_image()};
  const Index promised = element_count(saved) / format.spec.elements();
  for (const Page& page : pages.first(std::min(note->is_truncated ? 1 : promised, std::ssize(pages)))) {
    if (!page.is_like(first)) break;
    series.pages.push_back(page);
  }
  const Index present = std::ssize(series.pages);
  if (present == promised || note->is_truncated) return series;
  const Index room = room_for_pages(contents, first);
  if (present == 1 && room >= promised) return series;
  if (present == 1 && room > 1) throw InputError(text("it is truncated: it has {} of {} pages", room, promised));
  throw UnusableMetadata(text("its description says {}, but it has {}", format_shape(saved), counted(present, "page")));
}

}  // namespace

std::vector<Series> shaped_series(const Contents& contents) {
  const std::span<const Page> pages = contents.list.pages;
  std::vector<Series> all;
  Index allowance = 2 * contents.bytes().size();
  for (std::size_t next = 0; next < pages.size();) {
    const Tags tags(contents.bytes(), pages[next].directory);
    // Pages may share one description, and a long one must not be parsed for each.
    for (const std::string& description : tags.descriptions()) allowance -= std::ssize(description);
    std::optional<Series> series = allowance < 0 ? std::nullopt : next_array(contents, tags, pages.subspan(next));
    if (!series && (pages[next].is_image() || !pages[next].format)) return {};
    if (!series) {
      series = plain_stack(contents, {pages[next]});
      series->is_minor = true;
    }
    next += series->pages.size();
    all.push_back(std::move(*series));
  }
  if (std::ranges::none_of(all, &Series::is_counted)) return {};
  // Another array may have been lost with the rest of the list.
  if (!contents.list.fault.empty() && all.size() > 1 && !contents.request.series) throw InputError(contents.list.fault);

  // Frames that were written one by one each have a description. They make one stack, unless one is named.
  const auto is_one_frame = [&](const Series& series) {
    const Page& page = series.pages.front();
    return series.is_minor || (page.is_like(contents.stack.front()) &&
                               element_count(lengths_of(series.dimensions)) == page.format->spec.elements());
  };
  if (!contents.request.series && contents.stack.size() > 1 && std::ranges::all_of(all, is_one_frame) &&
      contents.stack.front().is_image())
    return {plain_stack(contents, contents.stack)};
  return all;
}

}  // namespace refocal::tiff
