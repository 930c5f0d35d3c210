#include "io/formats/tiff/pages.hpp"

#include <tiff.h>

#include <unordered_set>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal::tiff {
namespace {

/// Visits each directory once, and does no more work than the file's size can account for.
class PageWalk {
 public:
  explicit PageWalk(const FileBytes& bytes) : bytes_(bytes), allowance_(2 * bytes.size() + kMiB) {}

  /// Adds the page and those that hang from it, and returns where the next is.
  Index add(Index directory, PageList& list) {
    constexpr Index kMaxSubPages = 64;
    if (!seen_.insert(directory).second) throw InputError("it is damaged: its list of pages runs in a circle");
    const Tags tags = open(directory);
    if (!list.pages.empty() && tags.find(kGelEncodingTag) != nullptr) return tags.next();
    list.pages.push_back(describe(tags));
    try {
      for (const Index below : tags.integers(TIFFTAG_SUBIFD, kMaxSubPages)) {
        if (below != 0) list.sub_pages.push_back(describe(open(below)));
      }
    } catch (const InputError&) {
      // Makers also keep notes there, which are no pages.
      return tags.next();
    }
    return tags.next();
  }

 private:
  Tags open(Index directory) {
    if (allowance_ < 0) throw InputError("it is damaged: its pages overlap");
    Tags tags(bytes_, directory);
    allowance_ -= tags.directory_bytes();
    return tags;
  }

  Page describe(const Tags& tags) {
    if (tags.find(TIFFTAG_IMAGEWIDTH) == nullptr) throw InputError("it is damaged: a page has no width");
    const auto kind = static_cast<std::uint64_t>(tags.integer(TIFFTAG_SUBFILETYPE, 0));
    Page page{.directory = tags.directory(),
              .is_thumbnail = (kind & FILETYPE_REDUCEDIMAGE) != 0,
              .is_mask = (kind & FILETYPE_MASK) != 0};
    try {
      page.format = share(PageFormat::of(tags), format_);
      allowance_ -= std::min(page.format->block_count(), bytes_.size());
      page.start = contiguous_start(*page.format, find_blocks(tags, *page.format));
    } catch (const InputError& error) {
      page.fault = share(std::string(error.what()), fault_);
    }
    return page;
  }

  template <class T>
  static std::shared_ptr<const T> share(T value, std::shared_ptr<const T>& last) {
    if (!last || *last != value) last = std::make_shared<const T>(std::move(value));
    return last;
  }

  FileBytes bytes_;
  Index allowance_;
  std::unordered_set<Index> seen_;
  std::shared_ptr<const PageFormat> format_;
  std::shared_ptr<const std::string> fault_;
};

}  // namespace

PageList list_pages(const FileBytes& bytes) {
  constexpr Index kMaxPadding = 16;
  PageList list;
  PageWalk walk(bytes);
  const Index first = bytes.first_directory();
  if (first == 0) throw InputError("it has no page; the program that wrote it may not have closed it");
  try {
    for (Index next = walk.add(first, list); next != 0; next = walk.add(next, list)) {
      list.is_unfinished = next >= bytes.size() && next - bytes.size() < kMaxPadding;
      if (list.is_unfinished) break;
    }
  } catch (const InputError& error) {
    if (list.pages.empty()) throw;
    list.fault = text("{}, after {}", error.what(), counted(std::ssize(list.pages), "page"));
  }
  return list;
}

}  // namespace refocal::tiff
