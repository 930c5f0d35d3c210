#include <png.h>

#include <array>
#include <bit>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "io/formats/picture/picture.hpp"

namespace refocal {
namespace {

/// libpng would give only the first frame. The chunk that counts the frames comes before the pixels.
void refuse_animation(const platform::File& file) {
  constexpr Index kSignatureBytes = 8;
  // A chunk's length, its name and its first four bytes. A chunk also has this much beside its content.
  std::array<char, 12> lead{};
  const auto number_at = [&](std::size_t at) {
    return png_get_uint_32(reinterpret_cast<png_const_bytep>(&lead.at(at)));
  };
  for (Index at = kSignatureBytes; at + std::ssize(lead) <= file.size(); at += std::ssize(lead) + number_at(0)) {
    file.read(at, reinterpret_cast<std::byte*>(lead.data()), std::ssize(lead));
    const std::string_view name(&lead[4], 4);
    if (name == "IDAT") return;
    if (name == "acTL" && number_at(8) > 1)
      throw InputError(text("it is an animation of {} frames; save them as TIFF, or each as a file", number_at(8)));
  }
}

class PngDecoder final : public PictureDecoder {
 public:
  explicit PngDecoder(const std::filesystem::path& path) : file_(std::fopen(path.string().c_str(), "rb"), std::fclose) {
    if (!file_) throw InputError("it cannot be opened");
    state_.png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, &error_, keep_error, [](png_structp, png_const_charp) {});
    state_.info = png_create_info_struct(state_.png);
    if (state_.info == nullptr) throw std::bad_alloc();
    guarded([&] {
      png_init_io(state_.png, file_.get());
      // The default is a million pixels, which a line camera or a trace may exceed. The file's size is the limit.
      png_set_user_limits(state_.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_read_info(state_.png, state_.info);
    });
    refuse_animation(platform::File::to_read(path));
    check_size(static_cast<Index>(file_size(path)));
    guarded([&] {
      png_set_packing(state_.png);
      if constexpr (std::endian::native == std::endian::little) png_set_swap(state_.png);
      passes_ = png_set_interlace_handling(state_.png);
      png_read_update_info(state_.png, state_.info);
    });
    read_layout();
  }

  [[nodiscard]] const Layout& layout() const override { return layout_; }
  [[nodiscard]] bool can_reach(Index row) const override { return row >= next_row_; }

  void decode(Interval rows, std::byte* into) override {
    const auto row_bytes = static_cast<Index>(png_get_rowbytes(state_.png, state_.info));
    // Each pass of an interlaced picture has a part of all rows.
    const Index end = passes_ > 1 ? layout_.height : rows.end();
    guarded([&] {
      for (int pass = 0; pass < passes_; ++pass) {
        for (Index row = next_row_; row < end; ++row) {
          const bool is_wanted = row >= rows.begin && row < rows.end();
          png_read_row(state_.png,
                       is_wanted ? reinterpret_cast<png_bytep>(into + (row - rows.begin) * row_bytes) : nullptr,
                       nullptr);
        }
      }
    });
    next_row_ = end;
  }

 private:
  struct State {
    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { png_destroy_read_struct(&png, &info, nullptr); }

    png_structp png = nullptr;
    png_infop info = nullptr;
  };

  static void keep_error(png_structp png, png_const_charp message) {
    *static_cast<std::string*>(png_get_error_ptr(png)) = message;
    png_longjmp(png, 1);
  }

  /// libpng leaves by a long jump when it fails, so `call` may hold nothing that has a destructor.
  template <class Call>
  void guarded(const Call& call) {
    if (setjmp(png_jmpbuf(state_.png)) != 0)
      throw InputError(std::feof(file_.get()) != 0 ? "it is truncated" : "it is damaged; libpng says: " + error_);
    call();
  }

  void check_size(Index file_bytes) const {
    constexpr Index kBestDeflation = 1032;
    const Index height = png_get_image_height(state_.png, state_.info);
    if (static_cast<Index>(png_get_rowbytes(state_.png, state_.info)) > file_bytes * kBestDeflation / height) {
      throw InputError(text("it is truncated or damaged: {} bytes cannot hold {} x {} pixels", file_bytes, height,
                            png_get_image_width(state_.png, state_.info)));
    }
  }

  void read_layout() {
    layout_ = {png_get_image_height(state_.png, state_.info), png_get_image_width(state_.png, state_.info),
               png_get_channels(state_.png, state_.info),
               png_get_bit_depth(state_.png, state_.info) == 16 ? Scalar::uint16 : Scalar::uint8};
    if (png_get_color_type(state_.png, state_.info) != PNG_COLOR_TYPE_PALETTE) return;
    png_colorp entries = nullptr;
    int count = 0;
    png_get_PLTE(state_.png, state_.info, &entries, &count);
    for (const png_color& entry : std::span(entries, count))
      layout_.palette.push_back({entry.red, entry.green, entry.blue});
  }

  platform::Stdio file_;
  std::string error_;
  State state_;
  Layout layout_;
  int passes_ = 1;
  Index next_row_ = 0;
};

}  // namespace

std::unique_ptr<PictureDecoder> open_png(const std::filesystem::path& path) {
  return std::make_unique<PngDecoder>(path);
}

}  // namespace refocal
