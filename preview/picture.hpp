#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/index.hpp"
#include "io/output/pending_file.hpp"

namespace refocal {

/// In sRGB.
struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;

  bool operator==(const Colour&) const = default;
};

constexpr Colour grey(std::uint8_t level) { return {level, level, level}; }

inline constexpr Colour kBlack = grey(0);
inline constexpr Colour kWhite = grey(255);

/// Top row first.
struct Picture {
  Index width = 0;
  Index height = 0;
  std::vector<Colour> pixels;
};

Picture filled(Index width, Index height, Colour colour);

/// The part must lie within the picture.
void paste(const Picture& part, Index left, Index top, Picture& onto);

/// With a white gap between them.
Picture side_by_side(const Picture& left, const Picture& right);

class PngFile {
 public:
  /// Throws InputError if the file may not be written. Only a PNG is ever replaced.
  PngFile(const std::filesystem::path& path, const OutputRules& rules);

  [[nodiscard]] const std::filesystem::path& target() const { return pending_.target(); }

  /// A picture without colour is stored as grey levels.
  void commit(const Picture& picture);

 private:
  PendingFile pending_;
};

}  // namespace refocal
