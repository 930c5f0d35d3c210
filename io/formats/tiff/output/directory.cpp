#include "io/formats/tiff/output/directory.hpp"

#include <tiff.h>

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/core/error.hpp"

namespace refocal::tiff {
namespace {

std::string encode_integer(Index value, Index bytes) {
  REFOCAL_CHECK(value >= 0 && (bytes == 8 || value < Index{1} << 8 * bytes));
  std::string encoded(bytes, '\0');
  for (Index i = 0; i < bytes; ++i, value /= 256)
    encoded[std::endian::native == std::endian::little ? i : bytes - 1 - i] = static_cast<char>(value % 256);
  return encoded;
}

/// The last convergent of the value's continued fraction whose terms Java takes for positive.
std::pair<Index, Index> nearest_fraction(double value) {
  constexpr double kMaxTerm = std::numeric_limits<std::int32_t>::max();
  std::pair<double, double> before{0, 1};
  std::pair<double, double> best{1, 0};
  for (double rest = value;;) {
    const double whole = std::floor(rest);
    const std::pair next{whole * best.first + before.first, whole * best.second + before.second};
    if (next.first > kMaxTerm || next.second > kMaxTerm) break;
    before = std::exchange(best, next);
    if (rest == whole) break;
    rest = 1 / (rest - whole);
  }
  return {static_cast<Index>(best.first), static_cast<Index>(best.second)};
}

}  // namespace

void DirectoryBuilder::add_shorts(std::uint16_t tag, Index value, Index count) {
  fields_.push_back({tag, TIFF_SHORT, count});
  for (Index i = 0; i < count; ++i) fields_.back().values += encode_integer(value, 2);
}

void DirectoryBuilder::add_word(std::uint16_t tag, Index value) {
  const bool is_long = value <= std::numeric_limits<std::uint32_t>::max();
  REFOCAL_CHECK(is_long || word_bytes_ == 8);
  fields_.push_back(
      {tag, static_cast<std::uint16_t>(is_long ? TIFF_LONG : TIFF_LONG8), 1, encode_integer(value, is_long ? 4 : 8)});
}

void DirectoryBuilder::add_rational(std::uint16_t tag, double value) {
  const auto [dividend, divisor] = nearest_fraction(value);
  fields_.push_back({tag, TIFF_RATIONAL, 1, encode_integer(dividend, 4) + encode_integer(divisor, 4)});
}

void DirectoryBuilder::add_text(std::uint16_t tag, const std::string& words) {
  fields_.push_back({tag, TIFF_ASCII, std::ssize(words) + 1, words + '\0'});
}

std::string DirectoryBuilder::encode(Index offset, Index next) const {
  std::string entries = encode_integer(std::ssize(fields_), word_bytes_ == 8 ? 8 : 2);
  const Index end = offset + std::ssize(entries) + std::ssize(fields_) * (4 + 2 * word_bytes_) + word_bytes_;
  std::string outside;
  for (const auto& [tag, type, count, values] : fields_) {
    entries += encode_integer(tag, 2) + encode_integer(type, 2) + encode_integer(count, word_bytes_);
    if (std::ssize(values) <= word_bytes_) {
      entries += values + std::string(word_bytes_ - values.size(), '\0');
    } else {
      entries += encode_integer(end + std::ssize(outside), word_bytes_);
      outside += values + std::string(values.size() % 2, '\0');
    }
  }
  return entries + encode_integer(next, word_bytes_) + outside;
}

std::string encode_header(Index word_bytes) {
  const std::string order = std::endian::native == std::endian::little ? "II" : "MM";
  if (word_bytes == 4) return order + encode_integer(TIFF_VERSION_CLASSIC, 2) + encode_integer(8, 4);
  return order + encode_integer(TIFF_VERSION_BIG, 2) + encode_integer(8, 2) + encode_integer(0, 2) +
         encode_integer(16, 8);
}

}  // namespace refocal::tiff
