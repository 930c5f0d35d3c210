#pragma once

// A TIFF file is a list of pages. Each program that stores more than a plain stack says in its own way which array
// those pages make. Shapes here are tifffile's, except that samples come last.

#include <optional>

#include "engine/core/array_spec.hpp"
#include "io/formats/tiff/tags.hpp"

namespace refocal {

struct TiffContents {
  std::filesystem::path path;
  TiffBytes bytes;
  /// Of the first page that is no thumbnail.
  TiffTags tags;
  /// The (y, x, sample) of every such page.
  ArraySpec page;
  /// Whether each sample has a plane of its own.
  bool is_planar = false;
  /// Where the pages are described, without and with the thumbnails.
  Shape pages;
  Shape directories;
};

struct TiffSeries {
  /// Without its axes of length 1, it ends as a page's does.
  Shape shape;
  /// In the array's order. If there is one and the shape needs more, the others follow its pixels.
  Shape pages;
  /// The shape that tifffile was given, if it had the samples before y and x. Else empty.
  Shape saved_as;
};

/// The pages along these axes, of which those of length 1 are left out.
TiffSeries stack_pages(const TiffContents& contents, Shape axes, Shape pages);

/// Arranges all pages, in their order, along these axes. Throws InputError if `writer`'s axes do not fit them.
TiffSeries hyperstack(const TiffContents& contents, const Shape& axes, std::string_view writer);

/// Throws InputError for a file of several arrays or of a part of one, and for metadata that its pages contradict.
TiffSeries find_series(const TiffContents& contents);

// Each gives nothing for another program's file.
std::optional<TiffSeries> shaped_series(const TiffContents& contents);
std::optional<TiffSeries> ome_series(const TiffContents& contents);
std::optional<TiffSeries> imagej_series(const TiffContents& contents);
std::optional<TiffSeries> micro_manager_series(const TiffContents& contents);
std::optional<TiffSeries> metamorph_series(const TiffContents& contents);
std::optional<TiffSeries> lsm_series(const TiffContents& contents);
std::optional<TiffSeries> fluoview_series(const TiffContents& contents);
std::optional<TiffSeries> scanimage_series(const TiffContents& contents);

}  // namespace refocal
