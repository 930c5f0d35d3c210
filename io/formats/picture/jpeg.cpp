#include <csetjmp>
#include <cstdio>
// libjpeg's headers need the ones above, and this order.
#include <jpeglib.h>
// Its messages' numbers.
#include <jerror.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/platform.hpp"
#include "io/formats/picture/picture.hpp"

namespace refocal {
namespace {

class JpegDecoder final : public PictureDecoder {
 public:
  explicit JpegDecoder(const std::filesystem::path& path)
      : file_(std::fopen(path.string().c_str(), "rb"), std::fclose) {
    if (!file_) throw InputError("it cannot be opened");
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = leave;
    errors_.emit_message = heed_warning;
    guarded([&] {
      jpeg_create_decompress(&state_);
      owner_.reset(&state_);
      jpeg_stdio_src(&state_, file_.get());
      jpeg_read_header(&state_, TRUE);
    });
    if (state_.out_color_space != JCS_GRAYSCALE && state_.out_color_space != JCS_RGB)
      throw InputError("its colours are CMYK or the like; save it as grey or RGB");
    layout_ = {state_.image_height, state_.image_width, state_.num_components};
    const Index held = layout_.height * layout_.width * layout_.samples * Index{sizeof(JCOEF)};
    const bool is_held = jpeg_has_multiple_scans(&state_) != FALSE && held > kGiB / 4;
    // A Huffman code takes a bit or more for each block of 64 pixels. An arithmetic one may take less.
    if (const auto bytes = static_cast<Index>(file_size(path));
        (state_.arith_code == FALSE || is_held) && layout_.height * layout_.width / DCTSIZE2 > 8 * bytes) {
      throw InputError(text("it is truncated or damaged: {} bytes cannot hold {} x {} pixels", bytes, layout_.height,
                            layout_.width));
    }
    if (is_held && held > platform::available_memory() / 2)
      throw InputError(text("it is progressive, and so can only be decoded whole, in {}", format_bytes(held)));
  }

  [[nodiscard]] const Layout& layout() const override { return layout_; }
  [[nodiscard]] bool can_reach(Index row) const override { return row >= state_.output_scanline; }

  void decode(Interval rows, std::byte* into) override {
    guarded([&] {
      if (state_.output_scanline == 0) jpeg_start_decompress(&state_);
      while (state_.output_scanline < rows.end()) {
        // Rows above the first are written over.
        const Index place = std::max<Index>(state_.output_scanline - rows.begin, 0);
        auto* row = reinterpret_cast<JSAMPROW>(into + place * layout_.width * layout_.samples);
        jpeg_read_scanlines(&state_, &row, 1);
      }
    });
  }

 private:
  static void leave(j_common_ptr state) { std::longjmp(static_cast<JpegDecoder*>(state->client_data)->exit_, 1); }

  /// libjpeg makes up the pixels that it cannot decode, and only warns. These few warnings leave the pixels right.
  static void heed_warning(j_common_ptr state, int level) {
    const int code = state->err->msg_code;
    if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_EXTRANEOUS_DATA && code != JWRN_NOT_SEQUENTIAL)
      leave(state);
  }

  /// libjpeg leaves by a long jump when it fails, so `call` may hold nothing that has a destructor.
  template <class Call>
  void guarded(const Call& call) {
    if (setjmp(exit_) != 0) refuse();
    call();
  }

  [[noreturn]] void refuse() {
    if (errors_.msg_code == JWRN_JPEG_EOF) throw InputError("it is truncated");
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&state_), message.data());
    throw InputError(text("libjpeg says: {}", message.data()));
  }

  platform::Stdio file_;
  jpeg_error_mgr errors_{};
  jpeg_decompress_struct state_{};
  std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner_{nullptr, jpeg_destroy_decompress};
  std::jmp_buf exit_{};
  Layout layout_;
};

}  // namespace

std::unique_ptr<PictureDecoder> open_jpeg(const std::filesystem::path& path) {
  return std::make_unique<JpegDecoder>(path);
}

}  // namespace refocal
