#pragma once

// libtiff adds a page's directory after its pixels, and one page after another. A result needs all directories first,
// so that threads can then write pixels in any order and no kill can tear the file.

#include <string>
#include <vector>

#include "engine/core/index.hpp"

namespace refocal::tiff {

/// Puts a page's directory together, in this machine's byte order. Tags must be added in rising order.
class DirectoryBuilder {
 public:
  /// An offset takes 8 bytes in BigTIFF, and 4 otherwise.
  explicit DirectoryBuilder(Index word_bytes) : word_bytes_(word_bytes) {}

  void add_shorts(std::uint16_t tag, Index value, Index count = 1);
  /// An unsigned integer of up to an offset's size.
  void add_word(std::uint16_t tag, Index value);
  /// The value must lie between 1e-9 and 1e9.
  void add_rational(std::uint16_t tag, double value);
  void add_text(std::uint16_t tag, const std::string& words);

  /// The directory as it lies at `offset`, and after it the values that do not fit in it. Its size is even, and does
  /// not depend on the arguments. `next` is the next page's offset, or 0.
  [[nodiscard]] std::string encode(Index offset, Index next) const;

 private:
  struct Field {
    std::uint16_t tag = 0;
    std::uint16_t type = 0;
    Index count = 0;
    std::string values;
  };

  Index word_bytes_;
  std::vector<Field> fields_;
};

/// The start of a file whose first directory follows at once.
std::string encode_header(Index word_bytes);

}  // namespace refocal::tiff
