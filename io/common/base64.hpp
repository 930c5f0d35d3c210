#pragma once

// Bytes as text, in the alphabet of RFC 4648 and with its padding.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace refocal {

std::string to_base64(std::span<const std::byte> bytes);

/// Returns nothing if the text has any other character.
std::optional<std::vector<std::byte>> from_base64(std::string_view digits);

}  // namespace refocal
