#include "io/formats/tiff/series.hpp"

#include <tiff.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "engine/core/colour_axis.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal::tiff {
namespace {

/// Pages of one shape and type make one series, wherever they lie. So do all that have no format.
std::vector<Series> group_pages(const Contents& contents) {
  using Kind = std::tuple<bool, Shape, Scalar, bool>;
  std::map<Kind, std::size_t> numbers;
  std::vector<std::vector<Page>> groups;
  for (const std::vector<Page>* const pages : {&contents.list.pages, &contents.list.sub_pages}) {
    for (const Page& page : *pages) {
      const ArraySpec spec = page.format ? page.format->spec : ArraySpec{};
      const Kind kind{page.is_image(), spec.shape, spec.dtype.scalar, spec.dtype.complex};
      const auto [found, is_new] = numbers.try_emplace(kind, groups.size());
      if (is_new) groups.emplace_back();
      groups[found->second].push_back(page);
    }
  }
  std::vector<Series> all;
  for (std::vector<Page>& group : groups) {
    const Page first = group.front();
    all.push_back(first.format ? plain_stack(contents, std::move(group)) : Series{.fault = *first.fault});
    all.back().is_minor = !first.is_image();
  }
  return all;
}

/// Whether `level` is `above` with 2, 3 or 4 times fewer rows and columns.
bool is_next_level(const Series& above, const Series& level) {
  if (above.pages.empty() || level.pages.size() != above.pages.size() || level.pages.front().is_mask) return false;
  const auto& [large, large_type] = above.pages.front().format->spec;
  const auto& [small, small_type] = level.pages.front().format->spec;
  const auto shrinks_by = [&](Index factor) {
    return std::ranges::all_of(std::array{kRows, kColumns}, [&](PageAxis axis) {
      return small[axis] < large[axis] && std::abs(large[axis] - small[axis] * factor) <= factor;
    });
  };
  return large_type == small_type && large[kSamples] == small[kSamples] &&
         std::ranges::any_of(std::array{2, 3, 4}, shrinks_by);
}

/// tifffile gives the levels of a pyramid no numbers, so they go after all other series.
void set_levels_aside(std::vector<Series>& all) {
  std::vector<Series> tops;
  std::vector<Series> levels;
  bool is_in_pyramid = false;
  for (Series& series : all) {
    is_in_pyramid = !tops.empty() && is_next_level(is_in_pyramid ? levels.back() : tops.back(), series);
    series.is_minor = series.is_minor || is_in_pyramid;
    (is_in_pyramid ? levels : tops).push_back(std::move(series));
  }
  std::ranges::move(levels, std::back_inserter(tops));
  all = std::move(tops);
}

/// Throws UnusableMetadata.
std::optional<Series> arranged_stack(const Contents& contents) {
  for (const auto read :
       {lsm_series, micro_manager_series, imagej_series, fluoview_series, metamorph_series, scanimage_series}) {
    if (std::optional<Series> series = read(contents)) return series;
  }
  return std::nullopt;
}

/// The series of a file that no description divides into arrays.
std::vector<Series> series_by_pages(const Contents& contents, std::vector<std::string>& warnings) {
  std::vector<Series> all = group_pages(contents);
  set_levels_aside(all);
  std::optional<Series> arranged;
  try {
    arranged = arranged_stack(contents);
  } catch (const UnusableMetadata& cause) {
    warnings.emplace_back(cause.what());
  }
  if (!arranged) return all;
  for (Series& series : all) {
    const bool is_stack = !series.pages.empty() && series.pages.front().directory == contents.tags.directory();
    series.is_minor = !is_stack;
    if (is_stack) series = *arranged;
  }
  return all;
}

}  // namespace

Contents Contents::of(const std::filesystem::path& path, Request request) {
  const FileBytes bytes(path);
  PageList list = list_pages(bytes);
  const std::vector<Page>& pages = list.pages;
  auto first = std::ranges::find_if(pages, [](const Page& page) { return page.is_image() && page.format; });
  // Some programs mark every page as a thumbnail.
  if (first == pages.end())
    first = std::ranges::find_if(pages, [](const Page& page) { return page.format != nullptr; });
  if (first == pages.end()) throw InputError(*pages.front().fault);
  std::vector<Page> stack;
  std::ranges::copy_if(pages, std::back_inserter(stack),
                       [&](const Page& page) { return page.is_like(*first) && page.is_image() == first->is_image(); });
  Tags tags(bytes, first->directory);
  return {path, request, std::move(list), std::move(stack), std::move(tags)};
}

std::vector<Series> find_series(const Contents& contents) {
  std::vector<std::string> warnings;
  std::vector<Series> all;
  for (const auto read : {shaped_series, ome_series}) {
    try {
      if (all.empty()) all = read(contents);
    } catch (const UnusableMetadata& cause) {
      warnings.emplace_back(cause.what());
    }
  }
  if (all.empty()) all = series_by_pages(contents, warnings);
  for (Series& series : all) {
    for (const std::string& cause : warnings) series.warnings.push_back(cause + ", so its pages are read without that");
    const auto faulty = std::ranges::find_if(series.pages, [](const Page& page) { return page.fault != nullptr; });
    if (faulty != series.pages.end()) {
      series.fault = *faulty->fault;
      if (series.pages.size() > 1) series.fault += text(", at plane {}", faulty - series.pages.begin());
      if (faulty->file > 0) series.fault += text(" in {}", printable(series.linked_files[faulty->file - 1].string()));
    }
    if (series.fault.empty() && !series.is_counted) series.fault = contents.list.fault;
    if (series.is_counted && !contents.list.fault.empty())
      series.warnings.push_back(contents.list.fault + "; this array is whole");
    if (contents.list.is_unfinished && !series.is_counted)
      series.warnings.push_back(text("it ends where page {} was to begin", contents.list.pages.size()));
  }
  return all;
}

PageAxes page_axes(const Shape& shape, const Shape& page) {
  PageAxes axes;
  for (std::size_t own = axes.size(), axis = shape.size(); own-- > 0;) {
    if (page[own] == 1) continue;
    while (shape.at(--axis) == 1) {
    }
    axes.at(own) = axis;
  }
  return axes;
}

Series stack_pages(Dimensions outer, std::vector<Page> pages, const PixelSize& pixel) {
  const Shape& page = pages.front().format->spec.shape;
  outer.push_back({page[kDepth], "z"});
  std::erase_if(outer, [](const Dimension& dimension) { return dimension.length == 1; });
  outer.insert(outer.end(), {{page[kRows], "y", pixel.y}, {page[kColumns], "x", pixel.x}});
  if (page[kSamples] > 1) outer.push_back({page[kSamples], kColourAxis});
  return {.dimensions = std::move(outer), .pages = std::move(pages)};
}

Series plain_stack(const Contents& contents, std::vector<Page> pages) {
  const PixelSize pixel = stated_pixel_size(Tags(contents.bytes(), pages.front().directory));
  const Dimensions outer{{std::ssize(pages)}};
  Series series = stack_pages(outer, std::move(pages), pixel);
  for (Dimension& dimension : series.dimensions) {
    if (dimension.spacing.step == 0 && dimension.name != kColourAxis) dimension.name.clear();
  }
  return series;
}

Series hyperstack(const Contents& contents, const Dimensions& outer, std::string_view writer, const PixelSize& pixel) {
  const Shape lengths = lengths_of(outer);
  if (std::ranges::min(lengths) < 1 || element_count(lengths) != std::ssize(contents.stack)) {
    throw UnusableMetadata(text("its {} metadata describes {} pages, but it has {}", writer, format_shape(lengths),
                                contents.stack.size()));
  }
  Series series = stack_pages(outer, contents.stack, pixel);
  series.is_counted = true;
  return series;
}

Index room_for_pages(const Contents& contents, const Page& page) {
  if (page.start == 0) return 0;
  Index end = contents.bytes().size();
  for (const Page& other : contents.list.pages) {
    for (const Index place : {other.directory, other.start}) {
      if (place > page.start) end = std::min(end, place);
    }
  }
  return (end - page.start) / page.format->page_bytes();
}

}  // namespace refocal::tiff
