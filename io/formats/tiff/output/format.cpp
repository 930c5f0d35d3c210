// A result is laid out as ImageJ's own files are: the first page's directory, all pixels in one run, and then the other
// pages' directories. Those cannot point past 4 GiB, so a larger file has none. ImageJ and tifffile find its pages from
// the description, whereas ImageJ does not open BigTIFF by itself. That is left for a single plane that needs it.

#include "io/formats/tiff/output/format.hpp"

#include <tiff.h>

#include <algorithm>
#include <limits>

#include "engine/core/text.hpp"
#include "io/formats/tiff/output/description.hpp"
#include "io/formats/tiff/output/directory.hpp"
#include "io/output/dense_format.hpp"

namespace refocal::tiff {
namespace {

constexpr Index kMaxClassicOffset = std::numeric_limits<std::uint32_t>::max();

Index sample_format(Scalar scalar) {
  if (scalar == Scalar::float32) return SAMPLEFORMAT_IEEEFP;
  return scalar == Scalar::int16 || scalar == Scalar::int32 ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

/// Where the parts of a result's file lie.
class ResultLayout {
 public:
  explicit ResultLayout(const OutputArray& output)
      : spec_(output.spec),
        stack_(Hyperstack::of(output)),
        description_(describe_for_imagej(stack_)),
        plane_bytes_(spec_.bytes() / stack_.planes()),
        word_bytes_(plane_bytes_ > kMaxClassicOffset ? 8 : 4),
        directory_bytes_(std::ssize(directory(1).encode(0, 0))) {
    // libtiff reads no more directories than this.
    constexpr Index kMaxDirectories = 1 << 20;
    // Writes that cover whole pages of memory spare the system from reading the rest of them. The head is at its
    // longest while it says that it is the only directory.
    pixels_ = round_up(std::ssize(head()), spec_.bytes() >= kMiB ? 4 * kKiB : kCacheLine);
    const Index planes = stack_.planes();
    if (planes <= kMaxDirectories && (word_bytes_ == 8 || directory_offset(planes) <= kMaxClassicOffset))
      directories_ = planes;
  }

  [[nodiscard]] Index pixels() const { return pixels_; }
  [[nodiscard]] Index directories() const { return directories_; }
  [[nodiscard]] Index file_bytes() const { return directory_offset(directories_); }

  /// Of any page but the first.
  [[nodiscard]] Index directory_offset(Index page) const {
    return round_up(pixels_ + spec_.bytes(), 2) + (page - 1) * directory_bytes_;
  }

  /// All that lies before the pixels.
  [[nodiscard]] std::string head() const {
    const std::string header = encode_header(word_bytes_);
    return header + directory(0).encode(std::ssize(header), next_offset(0));
  }

  [[nodiscard]] std::string later_directory(Index page) const {
    return directory(page).encode(directory_offset(page), next_offset(page));
  }

 private:
  [[nodiscard]] Index next_offset(Index page) const { return page + 1 < directories_ ? directory_offset(page + 1) : 0; }

  [[nodiscard]] DirectoryBuilder directory(Index page) const {
    const Index samples = stack_.along('S').length;
    DirectoryBuilder tags(word_bytes_);
    tags.add_word(TIFFTAG_IMAGEWIDTH, stack_.along('X').length);
    tags.add_word(TIFFTAG_IMAGELENGTH, stack_.along('Y').length);
    tags.add_shorts(TIFFTAG_BITSPERSAMPLE, 8 * spec_.dtype.bytes(), samples);
    tags.add_shorts(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    tags.add_shorts(TIFFTAG_PHOTOMETRIC, samples > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (page == 0) {
      // tifffile reads both descriptions, and ImageJ the last.
      const std::string note = describe_for_tifffile(stack_, spec_.shape, directories_ < stack_.planes());
      if (!note.empty()) tags.add_text(TIFFTAG_IMAGEDESCRIPTION, note);
      tags.add_text(TIFFTAG_IMAGEDESCRIPTION, description_.lines);
    }
    tags.add_word(TIFFTAG_STRIPOFFSETS, pixels_ + page * plane_bytes_);
    tags.add_shorts(TIFFTAG_SAMPLESPERPIXEL, samples);
    tags.add_word(TIFFTAG_ROWSPERSTRIP, stack_.along('Y').length);
    tags.add_word(TIFFTAG_STRIPBYTECOUNTS, plane_bytes_);
    tags.add_rational(TIFFTAG_XRESOLUTION, description_.x_resolution);
    tags.add_rational(TIFFTAG_YRESOLUTION, description_.y_resolution);
    tags.add_shorts(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
    if (page == 0) tags.add_text(TIFFTAG_SOFTWARE, "Refocal");
    if (samples == 4) tags.add_shorts(TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_UNASSALPHA);
    tags.add_shorts(TIFFTAG_SAMPLEFORMAT, sample_format(spec_.dtype.scalar), samples);
    return tags;
  }

  ArraySpec spec_;
  Hyperstack stack_;
  Description description_;
  Index plane_bytes_;
  Index word_bytes_;
  Index pixels_ = 0;
  Index directories_ = 1;
  /// Of each page but the first.
  Index directory_bytes_;
};

class TiffFormat final : public DenseFormat {
 public:
  [[nodiscard]] const char* noun() const override { return "a TIFF file"; }

  [[nodiscard]] bool has_signature(std::string_view head) const override {
    using namespace std::string_view_literals;
    return std::ranges::count(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, head.substr(0, 4)) > 0;
  }

  [[nodiscard]] std::string obstacle(const OutputArray& output) const override try {
    Hyperstack::of(output);
    return {};
  } catch (const InputError& error) {
    return error.what();
  }

  [[nodiscard]] Index lay_out(const std::filesystem::path& file, const std::string& shown,
                              const OutputArray& output) const override {
    const ResultLayout layout(output);
    auto opened = platform::File::sized(file, shown, layout.file_bytes());
    const auto write = [&](Index offset, const std::string& bytes) {
      opened.write(offset, reinterpret_cast<const std::byte*>(bytes.data()), std::ssize(bytes));
    };
    write(0, layout.head());
    for (Index page = 1; page < layout.directories();) {
      const Index offset = layout.directory_offset(page);
      std::string batch;
      while (page < layout.directories() && std::ssize(batch) < kMiB) batch += layout.later_directory(page++);
      write(offset, batch);
    }
    opened.close();
    return layout.pixels();
  }
};

}  // namespace

const OutputFormat& output_format() {
  static const TiffFormat format;
  return format;
}

}  // namespace refocal::tiff
