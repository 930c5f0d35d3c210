#pragma once

#include <zlib.h>

#include <memory>
#include <optional>
#include <vector>

#include "engine/platform/file.hpp"

namespace refocal {

/// A place in a zlib stream that lies in a file. It only moves on, but a copy stays behind. Damage throws InputError.
class Inflater {
 public:
  /// With `crc`, the stream is bare deflate, whose CRC-32 is kept apart as in a ZIP archive. Copies do not check it.
  Inflater(std::shared_ptr<const platform::File> file, Index offset, Index bytes, std::optional<uLong> crc = {});

  [[nodiscard]] Inflater copy() const;
  [[nodiscard]] Index position() const { return position_; }

  /// From `position` on, which may not be behind this.
  void read(Index position, std::span<std::byte> bytes);

  /// Goes on for up to this many bytes. False if the stream has ended, and its checksum holds.
  bool skip(Index bytes);

 private:
  struct End {
    void operator()(z_stream* stream) const;
  };

  Inflater() = default;

  /// Returns how many bytes there were.
  Index inflate_into(std::span<std::byte> bytes);

  std::shared_ptr<const platform::File> file_;
  /// In the file, of what has not been fetched.
  Index next_ = 0;
  Index end_ = 0;
  Index position_ = 0;
  std::optional<uLong> expected_crc_;
  uLong crc_ = 0;
  std::vector<std::byte> fetched_;
  std::unique_ptr<z_stream, End> stream_{new z_stream{}};
};

}  // namespace refocal
