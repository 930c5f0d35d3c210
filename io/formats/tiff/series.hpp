#pragma once

// A TIFF file is a list of pages. Each program that stores more than a plain stack says in its own way which arrays
// those pages make. Such an array is a series. Its shape is tifffile's, except that samples come last.

#include <array>

#include "io/formats/tiff/dimension.hpp"
#include "io/formats/tiff/pages.hpp"

namespace refocal::tiff {

struct Series {
  /// Without those of length 1, they end as a page's axes do.
  Dimensions dimensions;
  /// In the array's order. If there is one and the shape needs more, the others follow its pixels.
  std::vector<Page> pages;
  /// The other files that pages lie in. Page::file counts them from 1.
  std::vector<std::filesystem::path> linked_files;
  /// The shape that tifffile was given, if it had the samples before y and x. Otherwise it is empty.
  Shape saved_as;
  /// Whether metadata says how many pages it has, and all were found.
  bool is_counted = false;
  /// Whether it is read only by its number, as a thumbnail, a mask or a level of a pyramid is.
  bool is_minor = false;
  /// Why it cannot be read. If this is not empty, nothing else need be set.
  std::string fault;
  std::vector<std::string> warnings;
};

/// What a file is opened for.
struct Request {
  /// The number of the series, if one was named.
  std::optional<Index> series;
  /// Whether the file is one frame of a folder, and so must not take in the others.
  bool is_frame = false;
};

struct Contents {
  std::filesystem::path path;
  Request request;
  PageList list;
  /// The first page that is an image, and all that are like it.
  std::vector<Page> stack;
  /// Of the stack's first page.
  Tags tags;

  /// Throws InputError if the file has no page that can be read.
  static Contents of(const std::filesystem::path& path, Request request);

  [[nodiscard]] const FileBytes& bytes() const { return tags.bytes(); }
  [[nodiscard]] const PageFormat& format() const { return *stack.front().format; }
};

/// All of a file's series, in tifffile's order. There is at least one.
std::vector<Series> find_series(const Contents& contents);

/// Which of an array's axes each of its pages' is, unless its length is 1.
using PageAxes = std::array<std::optional<std::size_t>, kPageRank>;
PageAxes page_axes(const Shape& shape, const Shape& page);

// The rest serves the conventions.

/// Metadata that cannot be used. The pages are then read without it, as tifffile does, and this is the warning.
class UnusableMetadata : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The pages along these axes, of which those of length 1 are left out. The first page must have a format.
Series stack_pages(Dimensions outer, std::vector<Page> pages, const PixelSize& pixel);

/// The pages as they come, along one axis. Only y and x have names, and only if the pixels have a size.
Series plain_stack(const Contents& contents, std::vector<Page> pages);

/// The whole stack along these axes. Throws UnusableMetadata if `writer`'s axes do not fit it.
Series hyperstack(const Contents& contents, const Dimensions& outer, std::string_view writer, const PixelSize& pixel);

/// How many pages like this one the file has room for, from its pixels up to whatever is known to come next. It is 0
/// unless the page is contiguous.
Index room_for_pages(const Contents& contents, const Page& page);

// Each gives nothing for another program's file. The first two describe the whole file, and the others its stack.
std::vector<Series> shaped_series(const Contents& contents);
std::vector<Series> ome_series(const Contents& contents);
std::optional<Series> imagej_series(const Contents& contents);
std::optional<Series> micro_manager_series(const Contents& contents);
std::optional<Series> metamorph_series(const Contents& contents);
std::optional<Series> lsm_series(const Contents& contents);
std::optional<Series> fluoview_series(const Contents& contents);
std::optional<Series> scanimage_series(const Contents& contents);

}  // namespace refocal::tiff
