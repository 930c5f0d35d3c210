#include "io/common/base64.hpp"

#include <array>
#include <cstdint>

namespace refocal {
namespace {

constexpr std::string_view kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Each character's value as a digit, or -1.
constexpr auto kBase64Values = [] {
  std::array<int, 256> values{};
  values.fill(-1);
  for (int value = 0; const unsigned char digit : kBase64Digits) values.at(digit) = value++;
  return values;
}();

}  // namespace

std::string to_base64(std::span<const std::byte> bytes) {
  std::string digits;
  digits.reserve((bytes.size() + 2) / 3 * 4);
  std::uint32_t bits = 0;
  unsigned held = 0;
  for (const std::byte byte : bytes) {
    bits = bits << 8U | std::to_integer<std::uint32_t>(byte);
    for (held += 8; held >= 6; held -= 6) digits += kBase64Digits[bits >> (held - 6) & 63U];
  }
  if (held > 0) digits += kBase64Digits[bits << (6 - held) & 63U];
  digits.append((4 - digits.size() % 4) % 4, '=');
  return digits;
}

std::optional<std::vector<std::byte>> from_base64(std::string_view digits) {
  while (digits.ends_with('=')) digits.remove_suffix(1);
  std::vector<std::byte> bytes;
  bytes.reserve(digits.size() * 3 / 4);
  std::uint32_t bits = 0;
  unsigned held = 0;
  for (const unsigned char digit : digits) {
    const int value = kBase64Values.at(digit);
    if (value < 0) return std::nullopt;
    bits = bits << 6U | static_cast<std::uint32_t>(value);
    for (held += 6; held >= 8; held -= 8) bytes.push_back(static_cast<std::byte>(bits >> (held - 8) & 255U));
  }
  return bytes;
}

}  // namespace refocal
