#include "preview/picture.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/output/extensions.hpp"

namespace refocal {
namespace {

void refuse_other_formats(const std::filesystem::path& file) {
  std::array<png_byte, 8> signature{};
  std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(signature.data()), signature.size());
  if (png_sig_cmp(signature.data(), 0, signature.size()) != 0) throw InputError("it is not a PNG picture");
}

}  // namespace

Picture filled(Index width, Index height, Colour colour) {
  return {width, height, std::vector<Colour>(width * height, colour)};
}

void paste(const Picture& part, Index left, Index top, Picture& onto) {
  REFOCAL_CHECK(left >= 0 && top >= 0 && left + part.width <= onto.width && top + part.height <= onto.height);
  for (Index row = 0; row < part.height; ++row) {
    std::copy_n(part.pixels.begin() + row * part.width, part.width,
                onto.pixels.begin() + (top + row) * onto.width + left);
  }
}

Picture side_by_side(const Picture& left, const Picture& right) {
  constexpr Index kGap = 8;
  Picture both = filled(left.width + kGap + right.width, std::max(left.height, right.height), kWhite);
  paste(left, 0, 0, both);
  paste(right, left.width + kGap, 0, both);
  return both;
}

PngFile::PngFile(const std::filesystem::path& path, const OutputRules& rules)
    : pending_(path, rules, refuse_other_formats) {
  check_extension(path, FileKind::png);
}

void PngFile::commit(const Picture& picture) {
  const bool is_grey = std::ranges::all_of(picture.pixels, [](Colour colour) { return colour == grey(colour.red); });
  std::vector<png_byte> samples;
  for (const Colour colour : picture.pixels) {
    samples.push_back(colour.red);
    if (!is_grey) samples.insert(samples.end(), {colour.green, colour.blue});
  }
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.width),
                  .height = static_cast<png_uint_32>(picture.height),
                  .format = is_grey ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB};
  if (png_image_write_to_file(&image, pending_.path().string().c_str(), 0, samples.data(), 0, nullptr) == 0) {
    throw RunError(text("cannot write {}: {}", target().string(), static_cast<const char*>(image.message)));
  }
  pending_.commit();
}

}  // namespace refocal
