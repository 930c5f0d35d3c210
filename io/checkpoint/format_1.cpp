#include "io/checkpoint/format_1.hpp"

#include <zlib.h>

#include "engine/core/digest.hpp"
#include "engine/core/text.hpp"

namespace refocal {

Format1Digest& Format1Digest::add(std::string_view bytes) {
  sum_ = crc32_z(sum_, reinterpret_cast<const Bytef*>(bytes.empty() ? "" : bytes.data()), bytes.size());
  return *this;
}

std::string Format1Digest::hex() const { return text("{:08x}", sum_); }

bool is_digest_of(std::string_view hex, std::string_view content) {
  return hex ==
         (hex.size() == Format1Digest::kDigits ? Format1Digest().add(content).hex() : Digest().add(content).hex());
}

}  // namespace refocal
