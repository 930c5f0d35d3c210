#include "io/formats/tiff/source.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "io/formats/tiff/page_reader.hpp"
#include "io/sources/dense.hpp"
#include "io/sources/storage_chunks.hpp"

namespace refocal::tiff {
namespace {

/// A part of a page that is made of whole blocks, spread over the array's axes.
Shape storage_chunk_of(const Shape& shape, const PageFormat& format) {
  Shape unit = format.block;
  if (!format.is_compressed() && !format.is_tiled) unit[kRows] = 1;
  const Shape in_page = dense_tile(format.spec.shape, kMiB / format.spec.dtype.bytes(), unit);
  Shape spread(shape.size(), 1);
  for (std::size_t own = 0; const std::optional<std::size_t> axis : page_axes(shape, format.spec.shape)) {
    if (axis) spread[*axis] = in_page[own];
    ++own;
  }
  return spread;
}

/// An array whose last axes are a page's. It may lack or add axes of length 1 anywhere.
class PagedSource final : public ChunkedSource {
 public:
  PagedSource(const ArraySpec& spec, const std::filesystem::path& path, const Series& series, double blank)
      : ChunkedSource(spec, storage_chunk_of(spec.shape, *series.pages.front().format)),
        pages_(series.pages),
        files_(series.linked_files),
        axes_(page_axes(spec.shape, pages_.front().format->spec.shape)),
        blank_(blank) {
    files_.insert(files_.begin(), path);
    for (const std::filesystem::path& file : files_) file_numbers_.push_back(platform::facts_of(file).number);
  }

 private:
  /// Readers with the numbers of their files. The one that was used last comes first.
  using Readers = std::list<std::pair<std::uint32_t, std::unique_ptr<PageReader>>>;

  [[nodiscard]] Region in_page(const Region& region) const {
    Region part;
    for (const std::optional<std::size_t> axis : axes_) part.push_back(axis ? region[*axis] : Interval{0, 1});
    return part;
  }

  void decode(const Block& storage_chunk) override {
    const Region all = whole(spec().shape);
    const Region part = intersect(storage_chunk.region, all);
    const Block into{storage_chunk.data, in_page(storage_chunk.region)};
    const PageFormat& format = *pages_.front().format;
    const Index number = offset_in(part, all) / format.spec.elements();
    const bool follows_first = pages_.size() == 1;
    const Page& page = pages_[follows_first ? 0 : number];
    if (page.directory == 0) return fill_part(blank_, spec().dtype, in_page(part), into);
    try {
      Readers held = take_reader(page.file);
      held.front().second->read(page, follows_first ? number * format.page_bytes() : 0, in_page(part), into);
      const std::lock_guard lock(readers_mutex_);
      idle_.splice(idle_.begin(), held);
      // A set may have more files than a process can hold open. This one is closed once the lock is free.
      if (std::ssize(idle_) > max_idle_) held.splice(held.begin(), idle_, std::prev(idle_.end()));
    } catch (const InputError& error) {
      throw RunError(text("cannot read plane {} in {}: {}", number, files_[page.file].string(), error.what()));
    }
  }

  Readers take_reader(std::uint32_t file) {
    Readers taken;
    {
      const std::lock_guard lock(readers_mutex_);
      const auto found = std::ranges::find(idle_, file, &Readers::value_type::first);
      if (found != idle_.end()) taken.splice(taken.begin(), idle_, found);
    }
    if (!taken.empty()) return taken;
    taken.emplace_front(file, std::make_unique<PageReader>(files_[file], blank_));
    if (platform::facts_of(files_[file]).number != file_numbers_[file])
      throw InputError("another file has taken its name since it was checked");
    return taken;
  }

  std::vector<Page> pages_;
  std::vector<std::filesystem::path> files_;
  std::vector<std::uint64_t> file_numbers_;
  PageAxes axes_;
  double blank_;
  Index max_idle_ = available_threads();
  std::mutex readers_mutex_;
  Readers idle_;
};

/// Whether the pages together are one dense array in the first file.
bool is_one_run(const std::vector<Page>& pages) {
  Index next = pages.front().start;
  return std::ranges::all_of(pages, [&](const Page& page) {
    if (page.file != 0 || page.start == 0 || page.start != next || !page.format->is_dense()) return false;
    next += page.format->page_bytes();
    return true;
  });
}

}  // namespace

std::unique_ptr<Source> make_series_source(const Contents& contents, const Series& series, double blank) {
  const Page& first = series.pages.front();
  const ArraySpec spec{lengths_of(series.dimensions), first.format->spec.dtype};
  const Index count = spec.elements() / first.format->spec.elements();
  if (count != std::ssize(series.pages)) {
    REFOCAL_CHECK(series.pages.size() == 1 && first.file == 0);
    if (first.start == 0) {
      throw InputError(
          text("it describes only the first of its {} pages, and the others cannot be found, as that one is compressed "
               "or in pieces",
               count));
    }
    if (const Index held = (contents.bytes().size() - first.start) / first.format->page_bytes(); held < count)
      throw InputError(text("it is truncated: it has {} of {} pages", held, count));
  }
  if (is_one_run(series.pages))
    return make_dense_source(spec, contents.bytes().file(), first.start, contents.bytes().order());
  return std::make_unique<PagedSource>(spec, contents.path, series, blank);
}

}  // namespace refocal::tiff
