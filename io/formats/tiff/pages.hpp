#pragma once

// The pages that a file has, before anything says which arrays they make.

#include "io/formats/tiff/page_format.hpp"

namespace refocal::tiff {

struct Page {
  /// Where it is described. It is 0 for a plane that was never written.
  Index directory = 0;
  /// As contiguous_start gives it.
  Index start = 0;
  /// Pages share these. The format is null if the page has none that can be read, and the fault if it is sound.
  std::shared_ptr<const PageFormat> format;
  std::shared_ptr<const std::string> fault;
  /// Which of its series' files it lies in.
  std::uint32_t file = 0;
  bool is_thumbnail = false;
  bool is_mask = false;

  [[nodiscard]] bool is_image() const { return !is_thumbnail && !is_mask; }
  /// Whether both can be planes of one array.
  [[nodiscard]] bool is_like(const Page& other) const {
    return format && other.format && format->spec == other.format->spec;
  }
};

struct PageList {
  /// In the file's order. There is at least one.
  std::vector<Page> pages;
  /// Those that hang from another page, as a camera's raw image does from its preview.
  std::vector<Page> sub_pages;
  /// Why the list ends early. It is empty if it does not.
  std::string fault;
  /// Whether the last page points to the file's end, as in a recording that was stopped between two pages.
  bool is_unfinished = false;
};

/// Throws InputError if not even the first page can be found.
PageList list_pages(const FileBytes& bytes);

}  // namespace refocal::tiff
