#pragma once

// Release 0.1.0 wrote format 1, whose digests are CRC-32. That is computed only to recognise what the release stored.

#include <string>
#include <string_view>

namespace refocal {

class Format1Digest {
 public:
  static constexpr std::size_t kDigits = 8;

  Format1Digest& add(std::string_view bytes);
  [[nodiscard]] std::string hex() const;

 private:
  unsigned long sum_ = 0;
};

/// Whether `hex` is the digest of `content`. Its length tells whether it is a Digest or a Format1Digest.
bool is_digest_of(std::string_view hex, std::string_view content);

}  // namespace refocal
