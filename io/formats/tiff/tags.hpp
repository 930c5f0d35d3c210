#pragma once

#include <bit>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/platform/file.hpp"

namespace refocal {

/// The bytes of a TIFF file as numbers in its byte order. Failures throw InputError.
class TiffBytes {
 public:
  explicit TiffBytes(const std::filesystem::path& path);

  [[nodiscard]] const std::shared_ptr<const platform::File>& file() const { return file_; }
  [[nodiscard]] std::endian order() const { return order_; }
  [[nodiscard]] bool is_bigtiff() const { return is_bigtiff_; }

  [[nodiscard]] std::string read(Index offset, Index bytes) const;
  /// An unsigned integer of that many bytes.
  [[nodiscard]] Index number(Index offset, Index bytes) const { return to_number(read(offset, bytes)); }
  [[nodiscard]] Index to_number(std::string_view bytes) const;

 private:
  std::shared_ptr<const platform::File> file_;
  std::endian order_ = std::endian::little;
  bool is_bigtiff_ = false;
};

/// One page's tags as they are stored. libtiff drops a tag that comes twice, as descriptions do, and misreads the
/// private tags of microscopes.
class TiffTags {
 public:
  struct Entry {
    Index tag = 0;
    Index count = 0;
    /// Where its values lie.
    Index offset = 0;
  };

  TiffTags(TiffBytes bytes, Index directory);

  /// Null if the page lacks it.
  [[nodiscard]] const Entry* find(Index tag) const;
  /// One for each time that the page has the tag.
  [[nodiscard]] std::vector<std::string> texts(Index tag) const;
  [[nodiscard]] std::vector<std::string> descriptions() const;

 private:
  TiffBytes bytes_;
  std::vector<Entry> entries_;
};

}  // namespace refocal
