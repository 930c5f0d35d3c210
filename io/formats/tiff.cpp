#include "io/formats/tiff.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/tiff_reader.hpp"
#include "io/sources/cells.hpp"
#include "io/sources/dense.hpp"
#include "io/sources/sliced.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// Of shape (page, y, x, sample).
class TiffStack final : public CellSource {
 public:
  TiffStack(const ArraySpec& spec, const Shape& cell, fs::path path, Shape pages)
      : CellSource(spec, cell), path_(std::move(path)), pages_(std::move(pages)) {}

 private:
  void decode(const Block& cell) override {
    const Region part = intersect(cell.region, whole(spec().shape));
    try {
      std::unique_ptr<TiffReader> reader = take_reader();
      reader->go_to(pages_[part[0].begin]);
      reader->read({part.begin() + 1, part.end()}, {cell.data, {cell.region.begin() + 1, cell.region.end()}});
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(reader));
    } catch (const InputError& error) {
      throw RunError(text("cannot read page {} of {}: {}", part[0].begin, path_.string(), error.what()));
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

/// ImageJ and tifffile say in the first page how many there are, and may then describe no other. 0 if it says nothing.
Index pages_promised(const std::string& description, Index page_elements) {
  if (const std::size_t key = description.find(R"("shape": [)");
      description.starts_with('{') && key != std::string::npos) {
    const std::string_view list = std::string_view(description).substr(description.find('[', key) + 1);
    Shape shape;
    for (const std::string_view extent : split(list.substr(0, list.find(']')), ','))
      shape.push_back(std::max<Index>(parse_integer(extent).value_or(0), 0));
    return element_count(shape) % page_elements == 0 ? element_count(shape) / page_elements : 0;
  }
  constexpr std::string_view kKey = "images=";
  for (const std::string_view line : split(description, '\n')) {
    if (description.starts_with("ImageJ=") && line.starts_with(kKey))
      return parse_integer(line.substr(kKey.size())).value_or(0);
  }
  return 0;
}

std::unique_ptr<Source> open_pages(const fs::path& path) {
  TiffReader reader(path);
  while (reader.is_thumbnail() && reader.next_page()) {
  }
  const ArraySpec first = reader.spec();
  const Shape block = reader.block_shape();
  const Index promised = pages_promised(reader.description(), first.elements());
  const std::optional<Index> offset = reader.plain_offset();
  Shape pages{reader.page()};
  while (reader.next_page()) {
    if (reader.is_thumbnail()) continue;
    if (reader.spec() != first)
      throw InputError(
          text("page 0 is {}, but page {} is {}", first.describe(), pages.size(), reader.spec().describe()));
    pages.push_back(reader.page());
  }
  ArraySpec stack = first;
  stack.shape.insert(stack.shape.begin(), std::max(promised, std::ssize(pages)));
  if (promised <= std::ssize(pages)) {
    Shape cell = dense_tile(first.shape, 4 * kMiB / first.dtype.bytes(), block);
    cell.insert(cell.begin(), 1);
    return std::make_unique<TiffStack>(stack, cell, path, std::move(pages));
  }
  if (pages.size() > 1 || !offset)
    throw InputError(text("it is truncated: it has {} of {} pages", pages.size(), promised));
  return make_dense_source(stack, std::make_shared<const platform::File>(platform::File::to_read(path)), *offset,
                           reader.is_big_endian() ? std::endian::big : std::endian::little);
}

}  // namespace

std::unique_ptr<Source> open_tiff(const fs::path& path) {
  std::unique_ptr<Source> stack = open_pages(path);
  std::vector<Slice> slices = whole_slices(stack->spec().shape);
  for (Slice* const slice : {&slices.front(), &slices.back()}) slice->dropped = slice->count == 1;
  return make_sliced_source(std::move(stack), std::move(slices));
}

}  // namespace refocal
