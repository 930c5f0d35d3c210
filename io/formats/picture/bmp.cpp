// This is not stb_image, which reads only a whole picture and gives zeros for what a truncated file lacks.

#include <algorithm>
#include <bit>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "io/formats/picture/bmp_runs.hpp"
#include "io/formats/picture/picture.hpp"

namespace refocal {
namespace {

/// Where a field starts in the file.
enum BmpField : std::uint8_t {
  kBmpPixelsAt = 10,
  kBmpInfoBytes = 14,
  kBmpWidth = 18,
  kBmpHeight = 22,
  kBmpBits = 28,
  kBmpCompression = 30,
  kBmpColours = 46,
  kBmpMasks = 54
};

enum BmpCompression : std::uint8_t { kBmpPlain, kBmpRuns8, kBmpRuns4, kBmpBitFields };

/// It is little-endian. What lies past the end counts as 0.
Index bmp_field(std::string_view head, Index position, Index bytes = 4) {
  Index value = 0;
  for (Index at = std::min(position + bytes, std::ssize(head)); at-- > position;)
    value = 256 * value + static_cast<unsigned char>(head[at]);
  return value;
}

class BmpDecoder final : public PictureDecoder {
 public:
  explicit BmpDecoder(const std::filesystem::path& path) : file_(platform::File::to_read(path)) {
    std::string head(std::min(file_.size(), 2 * kKiB), '\0');
    file_.read(0, reinterpret_cast<std::byte*>(head.data()), std::ssize(head));
    if (bmp_field(head, kBmpInfoBytes) < 40) throw InputError("it is a BMP file of OS/2; save it as PNG");
    const Index height = static_cast<std::int32_t>(bmp_field(head, kBmpHeight));
    layout_ = {std::abs(height), static_cast<std::int32_t>(bmp_field(head, kBmpWidth))};
    is_upside_down_ = height > 0;
    bits_ = bmp_field(head, kBmpBits, 2);
    offset_ = bmp_field(head, kBmpPixelsAt);
    if (layout_.height < 1 || layout_.width < 1) throw InputError("it is damaged: it has no size");
    if (offset_ < kBmpInfoBytes + bmp_field(head, kBmpInfoBytes))
      throw InputError("it is damaged: its pixels start within its header");
    read_colours(head);
    stride_ = round_up(layout_.width * bits_, 32) / 8;
    // Runs take two bytes for up to 255 pixels, and less where a row ends early.
    constexpr Index kBestPacking = 1024;
    if (layout_.height > (file_.size() - offset_) * (has_runs_ ? kBestPacking : 1) / stride_)
      throw InputError(text("it is truncated: it has too few bytes for {} x {} pixels", layout_.height, layout_.width));
  }

  [[nodiscard]] const Layout& layout() const override { return layout_; }
  [[nodiscard]] bool can_reach(Index /*row*/) const override { return true; }

  void decode(Interval rows, std::byte* into) override {
    const Index first = is_upside_down_ ? layout_.height - rows.end() : rows.begin;
    if (has_runs_) {
      const Index width = layout_.width;
      std::fill_n(into, rows.size * width, std::byte{});
      return decode_bmp_runs(file_, offset_, bits_, first + rows.size, [&](Index y, Index x, std::byte index) {
        if (y >= first && x < width)
          into[(is_upside_down_ ? first + rows.size - 1 - y : y - first) * width + x] = index;
      });
    }
    const Buffer stored = allocate_bytes(rows.size * stride_);
    file_.read(offset_ + first * stride_, stored.data(), stored.bytes());
    for (Index row = 0; row < rows.size; ++row) {
      unpack(stored.data() + (is_upside_down_ ? rows.size - 1 - row : row) * stride_,
             into + row * layout_.width * layout_.samples);
    }
  }

 private:
  /// Some of a pixel's bits. Fewer than eight are scaled to 255, as other programs do.
  struct Sample {
    int shift;
    Index max;
  };

  void read_colours(std::string_view head) {
    const Index compression = bmp_field(head, kBmpCompression);
    has_runs_ = (compression == kBmpRuns8 && bits_ == 8) || (compression == kBmpRuns4 && bits_ == 4);
    if (compression != kBmpPlain && !has_runs_ && (compression != kBmpBitFields || bits_ <= 8))
      throw InputError("it is a BMP file that is compressed otherwise than in runs; save it as PNG");
    if (bits_ == 1 || bits_ == 2 || bits_ == 4 || bits_ == 8) return read_palette(head);
    if (bits_ != 16 && bits_ != 24 && bits_ != 32)
      throw InputError(text("its pixels have {} bits; save it as PNG", bits_));
    std::vector<Index> masks = bits_ == 16 ? Shape{0x7C00, 0x3E0, 0x1F} : Shape{0xFF0000, 0xFF00, 0xFF};
    if (compression == kBmpBitFields) {
      const bool has_alpha = bmp_field(head, kBmpInfoBytes) >= 56 && bmp_field(head, kBmpMasks + 12) != 0;
      masks.resize(has_alpha ? 4 : 3);
      for (Index at = kBmpMasks; Index & mask : masks) mask = bmp_field(head, std::exchange(at, at + 4));
    }
    for (const Index mask : masks) {
      if (mask == 0 || mask >> bits_ != 0) throw InputError("it is damaged: its samples are not within its pixels");
      const int shift = std::countr_zero(static_cast<std::uint32_t>(mask));
      if (mask >> shift > UINT8_MAX) throw InputError("its samples have more than 8 bits; save it as PNG");
      samples_.push_back({shift, mask >> shift});
    }
    layout_.samples = std::ssize(samples_);
  }

  void read_palette(std::string_view head) {
    const Index used = bmp_field(head, kBmpColours);
    const Index count = used > 0 ? std::min(used, Index{1} << bits_) : Index{1} << bits_;
    const Index start = kBmpInfoBytes + bmp_field(head, kBmpInfoBytes);
    for (Index at = start; at + 4 <= std::min(start + 4 * count, offset_); at += 4) {
      const auto sample = [&](Index place) { return static_cast<std::uint8_t>(bmp_field(head, at + place, 1)); };
      layout_.palette.push_back({sample(2), sample(1), sample(0)});
    }
  }

  void unpack(const std::byte* from, std::byte* to) const {
    if (bits_ == 8) {
      std::copy_n(from, layout_.width, to);
    } else if (bits_ < 8) {
      const auto mask = static_cast<std::byte>((1 << bits_) - 1);
      for (Index bit = 0; bit < layout_.width * bits_; bit += bits_)
        *to++ = from[bit / 8] >> (8 - bits_ - bit % 8) & mask;
    } else {
      for (Index pixel = 0; pixel < layout_.width; ++pixel, from += bits_ / 8) {
        Index value = 0;
        for (Index at = bits_ / 8; at-- > 0;) value = 256 * value + std::to_integer<Index>(from[at]);
        for (const auto [shift, max] : samples_) {
          const Index sample = value >> shift & max;
          *to++ = static_cast<std::byte>(max == UINT8_MAX ? sample : sample * UINT8_MAX / max);
        }
      }
    }
  }

  platform::File file_;
  Layout layout_;
  bool is_upside_down_ = true;
  bool has_runs_ = false;
  Index bits_ = 0;
  Index offset_ = 0;
  Index stride_ = 0;
  /// Red, green, blue and alpha.
  std::vector<Sample> samples_;
};

}  // namespace

bool is_bmp_header(std::string_view head) {
  // Two letters alone would too often begin bare numbers.
  constexpr std::array<Index, 7> kInfoSizes{12, 40, 52, 56, 64, 108, 124};
  return head.starts_with("BM") && std::ranges::count(kInfoSizes, bmp_field(head, kBmpInfoBytes)) > 0;
}

std::unique_ptr<PictureDecoder> open_bmp(const std::filesystem::path& path) {
  return std::make_unique<BmpDecoder>(path);
}

}  // namespace refocal
