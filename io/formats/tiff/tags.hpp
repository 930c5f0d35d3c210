#pragma once

// The directories of a TIFF file, as they are stored. libtiff decodes the pixels, but it drops a tag that comes twice,
// as descriptions do, and misreads the private tags of microscopes, the strips of volumes and the pages of LSM files.

#include <bit>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/core/array_spec.hpp"
#include "engine/platform/file.hpp"

namespace refocal::tiff {

/// Marks the scan of a gel. It may be in a second directory, which describes no page.
inline constexpr Index kGelEncodingTag = 33445;

/// The bytes of a TIFF file as numbers in its byte order. Failures throw InputError.
class FileBytes {
 public:
  explicit FileBytes(const std::filesystem::path& path);

  [[nodiscard]] const std::shared_ptr<const platform::File>& file() const { return file_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] std::endian order() const { return order_; }
  /// The size of an offset, which is 8 bytes in BigTIFF and 4 otherwise.
  [[nodiscard]] Index word_bytes() const { return word_bytes_; }
  [[nodiscard]] Index first_directory() const { return number(word_bytes_, word_bytes_); }

  [[nodiscard]] std::string read(Index offset, Index bytes) const;
  /// An unsigned integer of that many bytes. One of 2^63 or more comes out negative.
  [[nodiscard]] Index number(Index offset, Index bytes) const { return to_number(read(offset, bytes)); }
  [[nodiscard]] Index to_number(std::string_view bytes) const;
  [[nodiscard]] double float64(Index offset) const { return std::bit_cast<double>(number(offset, 8)); }
  /// A quotient of two integers of 4 bytes. It is 0 if the divisor is.
  [[nodiscard]] double rational(Index offset) const;

 private:
  std::shared_ptr<const platform::File> file_;
  Index size_;
  std::endian order_ = std::endian::little;
  Index word_bytes_ = 4;
};

/// One page's directory. Failures throw InputError.
class Tags {
 public:
  struct Entry {
    Index tag = 0;
    Index type = 0;
    Index count = 0;
    /// Where its values lie.
    Index offset = 0;
  };

  Tags(FileBytes bytes, Index directory);

  [[nodiscard]] const FileBytes& bytes() const { return bytes_; }
  [[nodiscard]] Index directory() const { return directory_; }
  [[nodiscard]] Index directory_bytes() const { return std::ssize(entry_bytes_); }
  /// Where the next page is described. It is 0 after the last.
  [[nodiscard]] Index next() const { return next_; }

  /// Null if the page lacks it.
  [[nodiscard]] const Entry* find(Index tag) const;
  /// Up to `max_count` of a tag's integers. There are none if the page lacks it.
  [[nodiscard]] Shape integers(Index tag, Index max_count) const;
  [[nodiscard]] Index integer(Index tag, Index fallback) const;
  /// It is 0 if the page lacks it.
  [[nodiscard]] double rational(Index tag) const;
  /// One for each time that the page has the tag.
  [[nodiscard]] std::vector<std::string> texts(Index tag) const;
  [[nodiscard]] std::vector<std::string> descriptions() const;

 private:
  FileBytes bytes_;
  Index directory_;
  /// The entries as they are stored from `first_entry_` on. Most values lie within them.
  Index first_entry_;
  std::string entry_bytes_;
  std::vector<Entry> entries_;
  Index next_ = 0;
};

/// Returns nothing unless the whole text, but for white space round it, is one number.
std::optional<double> parse_real(std::string_view words);

}  // namespace refocal::tiff
