#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/index.hpp"
#include "io/output/pending_file.hpp"

namespace refocal {

/// Grey levels, top row first.
struct Picture {
  Index width = 0;
  Index height = 0;
  std::vector<std::uint8_t> pixels;
};

inline constexpr std::uint8_t kBlack = 0;
inline constexpr std::uint8_t kWhite = 255;

Picture filled(Index width, Index height, std::uint8_t level);

/// The part must lie within the picture.
void paste(const Picture& part, Index left, Index top, Picture& onto);

/// With a white gap between them.
Picture side_by_side(const Picture& left, const Picture& right);

class PngFile {
 public:
  /// Throws InputError if the file may not be written. Only a PNG is ever replaced.
  PngFile(const std::filesystem::path& path, const OutputRules& rules);

  [[nodiscard]] const std::filesystem::path& target() const { return pending_.target(); }

  void commit(const Picture& picture);

 private:
  PendingFile pending_;
};

}  // namespace refocal
