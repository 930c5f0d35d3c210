#include "io/formats/tiff/tiff.hpp"

#include <array>

#include "engine/core/colour_axis.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/host_copy.hpp"
#include "io/formats/tiff/reader.hpp"
#include "io/formats/tiff/series.hpp"
#include "io/sources/dense.hpp"
#include "io/sources/storage_chunks.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// An array whose last axes are a page's (y, x, sample). It may lack or add axes of length 1 anywhere.
class PagedSource : public ChunkedSource {
 public:
  /// `storage_chunk` is a part of a page.
  PagedSource(const ArraySpec& spec, const Shape& page, const Shape& storage_chunk)
      : ChunkedSource(spec, storage_chunk_in_array(spec.shape, page, storage_chunk)),
        page_elements_(element_count(page)),
        axes_(page_axes(spec.shape, page)) {}

 private:
  /// Which of the array's axes each of the page's is, unless its length is 1.
  using PageAxes = std::array<std::optional<std::size_t>, 3>;

  /// As Source::read, for one page.
  virtual void read_page(Index number, const Region& part, const Block& into) = 0;

  static PageAxes page_axes(const Shape& shape, const Shape& page) {
    PageAxes axes;
    for (std::size_t own = axes.size(), axis = shape.size(); own-- > 0;) {
      if (page[own] == 1) continue;
      while (shape.at(--axis) == 1) {
      }
      axes.at(own) = axis;
    }
    return axes;
  }

  static Shape storage_chunk_in_array(const Shape& shape, const Shape& page, const Shape& storage_chunk) {
    Shape spread(shape.size(), 1);
    for (std::size_t own = 0; const std::optional<std::size_t> axis : page_axes(shape, page)) {
      if (axis) spread[*axis] = storage_chunk[own];
      ++own;
    }
    return spread;
  }

  [[nodiscard]] Region in_page(const Region& region) const {
    Region part;
    for (const std::optional<std::size_t> axis : axes_) part.push_back(axis ? region[*axis] : Interval{0, 1});
    return part;
  }

  void decode(const Block& storage_chunk) final {
    const Region all = whole(spec().shape);
    const Region part = intersect(storage_chunk.region, all);
    read_page(offset_in(part, all) / page_elements_, in_page(part),
              {storage_chunk.data, in_page(storage_chunk.region)});
  }

  Index page_elements_;
  PageAxes axes_;
};

/// Pages that each have a directory.
class TiffStack final : public PagedSource {
 public:
  TiffStack(const TiffContents& contents, TiffSeries series, const Shape& storage_chunk)
      : PagedSource({series.shape, contents.page.dtype}, contents.page.shape, storage_chunk),
        path_(contents.path),
        pages_(std::move(series.pages)) {}

 private:
  void read_page(Index number, const Region& part, const Block& into) override {
    try {
      std::unique_ptr<TiffReader> reader = take_reader();
      reader->go_to(pages_[number]);
      reader->read(part, into);
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(reader));
    } catch (const InputError& error) {
      throw RunError(text("cannot read page {} of {}: {}", number, path_.string(), error.what()));
    }
  }

  std::unique_ptr<TiffReader> take_reader() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<TiffReader>(path_);
    std::unique_ptr<TiffReader> reader = std::move(idle_.back());
    idle_.pop_back();
    return reader;
  }

  fs::path path_;
  Shape pages_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<TiffReader>> idle_;
};

/// Interleaves the samples of `planes`, which is (page and sample, y, x).
class PlanarStack final : public PagedSource {
 public:
  PlanarStack(const Shape& shape, const ArraySpec& page, const Shape& storage_chunk, std::unique_ptr<Source> planes)
      : PagedSource({shape, page.dtype}, page.shape, storage_chunk),
        samples_(page.shape.back()),
        planes_(std::move(planes)) {}

 private:
  void read_page(Index number, const Region& part, const Block& into) override {
    CallingThread thread;
    const Buffer plane = allocate_bytes(ArraySpec{{part[0].size, part[1].size}, spec().dtype}.bytes());
    for (Index sample = part[2].begin; sample < part[2].end(); ++sample) {
      const Region stored{{number * samples_ + sample, 1}, part[0], part[1]};
      planes_->read(stored, {plane.data(), stored}, thread);
      const Region seen{part[0], part[1], {sample, 1}};
      host_copy(Runs(seen, seen, into.region, spec().dtype.bytes()), plane.data(), into.data, thread);
    }
  }

  Index samples_;
  std::unique_ptr<Source> planes_;
};

/// A pixel's samples are the last axis that is longer than 1.
void name_colour(const fs::path& path, const TiffSeries& series, Index samples, std::vector<Axis>& axes,
                 std::vector<std::string>& warnings) {
  if (samples == 1) return;
  const Shape& shape = series.shape;
  std::size_t axis = shape.size() - 1;
  while (shape.at(axis) == 1) --axis;
  axes[axis] = colour_axis(samples);
  if (series.saved_as.empty()) return;
  axes[axis].attributes["long_name"] = kSavedAsPlanes;
  warnings.push_back(
      text("{} was saved from an array of {} as a colour image, so it is read as {}; to keep frames in their "
           R"(place, save with photometric="minisblack" and no planarconfig)",
           path.string(), format_shape(series.saved_as), format_shape(shape)));
}

/// Leaves the reader at the first page that is no thumbnail.
TiffContents survey(const fs::path& path, TiffReader& reader) {
  Shape directories;
  Shape pages;
  std::optional<ArraySpec> first;
  const auto add_page = [&] {
    if (reader.is_mask()) throw InputError("it has a transparency mask, which Refocal would not heed");
    if (!first) first = reader.spec();
    if (reader.spec() != *first)
      throw InputError(
          text("page 0 is {}, but page {} is {}", first->describe(), pages.size(), reader.spec().describe()));
    pages.push_back(reader.page());
  };
  do {
    directories.push_back(reader.page());
    if (!reader.is_thumbnail()) add_page();
  } while (reader.next_page());
  const TiffBytes bytes(path);
  if (pages.empty()) {
    if (TiffTags(bytes, directories.front()).find(TIFFTAG_SUBIFD) != nullptr)
      throw InputError("its pages are thumbnails, and its image is in a sub-directory, as in a camera's raw file");
    // Some programs mark every page so.
    for (const Index directory : directories) {
      reader.go_to(directory);
      add_page();
    }
  }
  reader.go_to(pages.front());
  const ArraySpec page = reader.spec();
  return {path,  bytes,      TiffTags(bytes, pages.front()), page, reader.block_shape().back() < page.shape.back(),
          pages, directories};
}

}  // namespace

std::unique_ptr<Source> open_tiff(const fs::path& path, std::vector<Axis>& axes, std::vector<std::string>& warnings) {
  TiffReader reader(path);
  const TiffContents contents = survey(path, reader);
  const ArraySpec& page = contents.page;
  const Shape storage_chunk = dense_tile(page.shape, 4 * kMiB / page.dtype.bytes(), reader.block_shape());
  TiffSeries series = find_series(contents);
  if (std::ssize(series.shape) > kMaxAxes) throw InputError(text("it has more than {} axes", kMaxAxes));
  axes.resize(series.shape.size());
  name_colour(path, series, page.shape.back(), axes, warnings);
  const Index count = element_count(series.shape) / page.elements();
  if (count == std::ssize(series.pages)) return std::make_unique<TiffStack>(contents, std::move(series), storage_chunk);

  const std::optional<Index> offset = reader.plain_offset();
  if (!offset) {
    throw InputError(
        text("it describes only the first of its {} pages, and the others cannot be found, as that one is compressed "
             "or in pieces",
             count));
  }
  const auto open_pixels = [&](const Shape& shape) {
    return make_dense_source({shape, page.dtype}, contents.bytes.file(), *offset, contents.bytes.order());
  };
  if (!contents.is_planar) return open_pixels(series.shape);
  return std::make_unique<PlanarStack>(series.shape, page, dense_tile(page.shape, 4 * kMiB / page.dtype.bytes()),
                                       open_pixels({count * page.shape[2], page.shape[0], page.shape[1]}));
}

}  // namespace refocal
