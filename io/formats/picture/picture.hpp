#pragma once

// Formats of one picture, whose rows are decoded from the top: (y, x), or (y, x, colour).

#include <array>
#include <filesystem>
#include <span>

#include "engine/core/axis.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// An open picture. It is used by one thread at a time, and throws InputError.
class PictureDecoder : public Interface {
 public:
  struct Layout {
    Index height = 0;
    Index width = 0;
    Index samples = 1;
    Scalar scalar = Scalar::uint8;
    /// Red, green and blue. Unless it is empty, a pixel is decoded as one byte that chooses among these.
    std::vector<std::array<std::uint8_t, 3>> palette;
  };

  [[nodiscard]] virtual const Layout& layout() const = 0;

  /// Whether it can still give this row and those below it.
  [[nodiscard]] virtual bool can_reach(Index row) const = 0;

  virtual void decode(Interval rows, std::byte* into) = 0;
};

using OpenPicture = std::unique_ptr<PictureDecoder> (*)(const std::filesystem::path&);

std::unique_ptr<PictureDecoder> open_bmp(const std::filesystem::path& path);
std::unique_ptr<PictureDecoder> open_jpeg(const std::filesystem::path& path);
std::unique_ptr<PictureDecoder> open_png(const std::filesystem::path& path);

bool is_bmp_header(std::string_view head);

/// A palette gives its colours, or one sample if all are grey. Throws InputError.
std::unique_ptr<Source> open_picture(const std::filesystem::path& path, OpenPicture open, std::vector<Axis>& axes);

}  // namespace refocal
