#include "io/formats/tiff/imagej.hpp"

#include "engine/core/text.hpp"

namespace refocal {

std::optional<std::string> imagej_description(const TiffTags& tags) {
  for (const std::string& words : tags.descriptions()) {
    if (words.starts_with("ImageJ=") || words.starts_with("SCIFIO=")) return words;
  }
  return std::nullopt;
}

std::string_view imagej_value(std::string_view description, std::string_view key) {
  for (const std::string_view line : split(description, '\n')) {
    if (line.starts_with(key) && line.substr(key.size()).starts_with('=')) return line.substr(key.size() + 1);
  }
  return {};
}

}  // namespace refocal
