#define FMT_HEADER_ONLY
#include "engine/core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/core/error.hpp"

namespace refocal {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string counted(Index count, std::string_view one, std::string_view several) {
  if (count == 1) return text("1 {}", one);
  return several.empty() ? text("{} {}s", count, one) : text("{} {}", count, several);
}

std::string format_bytes(Index bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return text("{:g}{}", std::ceil(amount * 10) / 10, kUnits.at(unit));
}

std::string printable(std::string_view raw) {
  std::string shown;
  std::size_t letter_end = 0;
  for (std::size_t i = 0; i < raw.size(); ++i) {
    const auto byte = static_cast<unsigned char>(raw[i]);
    // Some terminals take a continuation byte outside a UTF-8 character for a control code.
    const int lead = std::countl_one(byte);
    if (lead != 1) letter_end = i + (lead <= 4 ? lead : 0);
    // U+0080 to U+009F are control codes too.
    if (byte == 0xC2 && i + 1 < raw.size() && (static_cast<unsigned char>(raw[i + 1]) & 0xE0U) == 0x80) {
      shown += text("\\u{:04x}", static_cast<unsigned char>(raw[++i]));
    } else if (byte < 0x20 || byte == 0x7F || (lead == 1 && i >= letter_end)) {
      shown += text("\\x{:02x}", byte);
    } else {
      shown += raw[i];
    }
  }
  return shown;
}

std::string_view trimmed(std::string_view words) {
  words.remove_prefix(std::min(words.find_first_not_of(" \t\r\n"), words.size()));
  return words.substr(0, words.find_last_not_of(" \t\r\n") + 1);
}

std::vector<std::string_view> split(std::string_view words, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = words.find(separator)) != std::string_view::npos; words.remove_prefix(end + 1)) {
    parts.push_back(trimmed(words.substr(0, end)));
  }
  parts.push_back(trimmed(words));
  return parts;
}

std::optional<Index> parse_integer(std::string_view digits) {
  Index number = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return failure == std::errc{} && end == digits.data() + digits.size() ? std::optional(number) : std::nullopt;
}

std::string lower_case(std::string_view word) {
  std::string lowered(word);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

std::size_t identifier_length(std::string_view words) {
  constexpr std::string_view kAllowed = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (words.find_first_of(kAllowed.substr(kAllowed.find('a'))) != 0) return 0;
  return std::min(words.find_first_not_of(kAllowed), words.size());
}

std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& candidates) {
  REFOCAL_CHECK(!candidates.empty());
  const std::string lowered = lower_case(word);
  const auto distance = [&](const std::string& candidate) { return edit_distance(lowered, candidate); };
  std::string best = std::ranges::min(candidates, {}, distance);
  // Two swapped letters count as two edits, which is too many for a short word.
  if (distance(best) <= std::max<std::size_t>(best.size() < 4 ? 1 : 2, best.size() / 3)) return best;
  return std::nullopt;
}

}  // namespace refocal
