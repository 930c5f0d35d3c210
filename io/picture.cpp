#include "io/picture.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {
namespace {

void refuse_other_formats(const std::filesystem::path& file) {
  std::array<png_byte, 8> signature{};
  std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(signature.data()), signature.size());
  if (png_sig_cmp(signature.data(), 0, signature.size()) != 0) throw InputError("it is not a PNG picture");
}

}  // namespace

Picture side_by_side(const Picture& left, const Picture& right) {
  constexpr Index kGap = 8;
  Picture both{left.width + kGap + right.width, std::max(left.height, right.height)};
  both.pixels.assign(both.width * both.height, 255);
  const auto paste = [&](const Picture& part, Index column) {
    for (Index row = 0; row < part.height; ++row) {
      std::copy_n(&part.pixels[row * part.width], part.width, &both.pixels[row * both.width + column]);
    }
  };
  paste(left, 0);
  paste(right, left.width + kGap);
  return both;
}

PngFile::PngFile(const std::filesystem::path& path, const OutputRules& rules)
    : pending_(path, rules, refuse_other_formats) {}

void PngFile::commit(const Picture& picture) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.width),
                  .height = static_cast<png_uint_32>(picture.height),
                  .format = PNG_FORMAT_GRAY};
  if (png_image_write_to_file(&image, pending_.path().string().c_str(), 0, picture.pixels.data(), 0, nullptr) == 0) {
    throw RunError(text("cannot write {}: {}", target().string(), static_cast<const char*>(image.message)));
  }
  pending_.commit();
}

}  // namespace refocal
