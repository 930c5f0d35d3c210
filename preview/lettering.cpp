#include "preview/lettering.hpp"

#include <stb_easy_font.h>

#include <algorithm>
#include <array>

namespace refocal {
namespace {

/// As stb_easy_font writes them.
struct Corner {
  float x, y, z;
  std::array<unsigned char, 4> colour;
};
using Stroke = std::array<Corner, 4>;

constexpr std::size_t kMaxStrokesPerLetter = 16;

/// The font's tables are indexed by the byte, unchecked.
std::string to_ascii(std::string_view words) {
  std::string ascii;
  for (; !words.empty(); words.remove_prefix(1)) {
    const auto byte = static_cast<unsigned char>(words.front());
    const bool continues_character = (byte & 0xC0) == 0x80;
    if (words.starts_with("\xC2\xB5") || words.starts_with("\xCE\xBC")) {
      ascii += 'u';
    } else if (!continues_character) {
      ascii += byte >= ' ' && byte <= '~' ? words.front() : '?';
    }
  }
  return ascii;
}

}  // namespace

Picture letter(std::string_view words, Index dot) {
  std::string ascii = to_ascii(words);
  std::vector<Stroke> strokes(ascii.size() * kMaxStrokesPerLetter);
  strokes.resize(stb_easy_font_print(0, 0, ascii.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof(Stroke))));
  const auto pixels = [dot](float dots) { return static_cast<Index>(dots) * dot; };
  Index width = 0;
  for (const Stroke& stroke : strokes) width = std::max(width, pixels(stroke[2].x));
  Picture line = filled(width, kLineDots * dot, kWhite);
  for (const Stroke& stroke : strokes) {
    const Corner& first = stroke[0];
    const Corner& last = stroke[2];
    paste(filled(pixels(last.x - first.x), pixels(last.y - first.y), kBlack), pixels(first.x), pixels(first.y), line);
  }
  return line;
}

}  // namespace refocal
