// Plain stacks, and those that tifffile and ImageJ describe.

#include "io/formats/tiff/series.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/tiff/imagej.hpp"

namespace refocal {
namespace {

/// A stack may have all its pixels behind one directory, but it must not end early.
void require_pages(const TiffContents& contents, Index promised) {
  const Index present = std::ssize(contents.pages);
  if (present > 1 && present < promised)
    throw InputError(text("it is truncated, or one part of a recording: it has {} of {} pages", present, promised));
}

struct ShapeNote {
  Shape shape;
  /// Whether only the first page has a directory.
  bool is_truncated = false;
};

/// tifffile describes each array in its first page, as {"shape": [4, 6, 8]} or formerly as shape=(4, 6, 8).
std::optional<ShapeNote> find_shape_note(const TiffTags& tags) {
  for (std::string description : tags.descriptions()) {
    if (description.starts_with("shape=(") && description.ends_with(')')) {
      const std::string list = description.substr(description.find('(') + 1);
      description = text(R"({{"shape": [{}]}})", list.substr(0, list.find_last_not_of(",)") + 1));
    }
    if (!description.starts_with('{')) continue;
    // Python writes these words, which JSON lacks.
    for (const std::string_view word : {"NaN", "Infinity"}) {
      for (std::size_t at = description.find(word); at != std::string::npos; at = description.find(word, at))
        description.replace(at, word.size(), word.size(), '1');
    }
    const auto note = nlohmann::json::parse(description, nullptr, false);
    const auto shape = note.find("shape");
    const auto is_extent = [](const nlohmann::json& extent) {
      return extent.is_number_integer() && extent.get<Index>() > 0;
    };
    if (shape == note.end() || !shape->is_array() || !std::all_of(shape->begin(), shape->end(), is_extent)) continue;
    const auto truncated = note.find("truncated");
    return ShapeNote{shape->get<Shape>(), truncated != note.end() && *truncated == true};
  }
  return std::nullopt;
}

/// The shape with planar samples moved to its end. Nothing unless it ends in a page's shape.
std::optional<Shape> with_samples_last(Shape shape, const TiffContents& contents) {
  Shape stored = contents.page.shape;
  if (contents.is_planar) std::rotate(stored.begin(), stored.end() - 1, stored.end());
  std::erase(stored, 1);
  auto axis = shape.rbegin();
  for (auto extent = stored.rbegin(); extent != stored.rend(); ++extent, ++axis) {
    axis = std::find_if(axis, shape.rend(), [](Index length) { return length != 1; });
    if (axis == shape.rend() || *axis != *extent) return std::nullopt;
  }
  if (contents.is_planar) std::rotate(axis.base(), axis.base() + 1, shape.end());
  return shape;
}

TiffSeries plain_stack(const TiffContents& contents) {
  return stack_pages(contents, {std::ssize(contents.pages)}, contents.pages);
}

}  // namespace

TiffSeries stack_pages(const TiffContents& contents, Shape axes, Shape pages) {
  const Shape& page = contents.page.shape;
  std::erase(axes, 1);
  axes.insert(axes.end(), page.begin(), page.end() - (page.back() == 1 ? 1 : 0));
  return {std::move(axes), std::move(pages)};
}

TiffSeries hyperstack(const TiffContents& contents, const Shape& axes, std::string_view writer) {
  if (std::ranges::min(axes) < 1 || element_count(axes) != std::ssize(contents.pages)) {
    throw InputError(
        text("its {} metadata describes {} pages, but it has {}", writer, format_shape(axes), contents.pages.size()));
  }
  return stack_pages(contents, axes, contents.pages);
}

std::optional<TiffSeries> shaped_series(const TiffContents& contents) {
  const std::optional<ShapeNote> note = find_shape_note(contents.tags);
  if (!note) return std::nullopt;
  const Index present = std::ssize(contents.pages);
  const Index page_elements = contents.page.elements();
  const std::optional<Shape> shape = with_samples_last(note->shape, contents);
  if (!shape) {
    // A program that crops or converts pages may keep their description.
    if (element_count(note->shape) != present * page_elements) return std::nullopt;
    throw InputError(text("its description says {}, which does not end in the shape of its pages, {}",
                          format_shape(note->shape), format_shape(contents.page.shape)));
  }
  const Index promised = element_count(*shape) / page_elements;
  if (present == 1 || (promised >= present && !note->is_truncated)) {
    require_pages(contents, promised);
    return TiffSeries{*shape, contents.pages, contents.is_planar ? note->shape : Shape{}};
  }
  // Frames that were written one by one each have a description, and make one stack.
  for (const Index page : contents.pages) {
    const std::optional<ShapeNote> own = find_shape_note(TiffTags(contents.bytes, page));
    if (own && element_count(own->shape) != page_elements) {
      throw InputError(
          text("it holds several arrays, of which one is {}; save each in its own file", format_shape(own->shape)));
    }
  }
  return plain_stack(contents);
}

std::optional<TiffSeries> imagej_series(const TiffContents& contents) {
  const std::optional<std::string> description = imagej_description(contents.tags);
  if (!description) return std::nullopt;
  const auto count = [&](std::string_view key) {
    return std::max<Index>(parse_integer(imagej_value(*description, key)).value_or(1), 1);
  };
  const Index present = std::ssize(contents.pages);
  const Index images = count("images");
  const Index frames = count("frames");
  const Index slices = count("slices");
  Index channels = count("channels");
  // Bio-Formats and others count a page's samples as channels.
  const Index volumes = element_count({frames, slices});
  if (channels == contents.page.shape.back() && (images == volumes || present == volumes)) channels = 1;

  std::string order = lower_case(imagej_value(*description, "order"));
  if (!std::ranges::is_permutation(order, std::string_view("czt"))) order = "czt";
  Shape axes;
  for (const char letter : order) axes.insert(axes.begin(), letter == 'c' ? channels : letter == 'z' ? slices : frames);
  // One long axis is a plain stack, of which other programs may have added pages.
  if (channels == 1 && std::min(frames, slices) == 1) axes = {std::max(volumes > 1 ? volumes : images, present)};
  require_pages(contents, element_count(axes));
  return present == 1 ? stack_pages(contents, axes, contents.pages) : hyperstack(contents, axes, "ImageJ");
}

TiffSeries find_series(const TiffContents& contents) {
  constexpr Index kGelScalingTag = 33445;
  if (contents.tags.find(kGelScalingTag) != nullptr)
    throw InputError("it is a Molecular Dynamics gel, whose values are stored scaled; export it as a linear TIFF");
  for (const auto read : {shaped_series, lsm_series, ome_series, micro_manager_series, imagej_series, fluoview_series,
                          metamorph_series, scanimage_series}) {
    if (std::optional<TiffSeries> series = read(contents)) return std::move(*series);
  }
  return plain_stack(contents);
}

}  // namespace refocal
