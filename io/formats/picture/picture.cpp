#include "io/formats/picture/picture.hpp"

#include <algorithm>

#include "engine/core/colour_axis.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/sources/storage_chunks.hpp"

namespace refocal {
namespace {

/// Bands are large, since one that is wanted out of turn is decoded from the picture's top.
constexpr Index kPictureBandBytes = 32 * kMiB;

ArraySpec spec_of_picture(const PictureDecoder::Layout& layout) {
  const auto is_coloured = [](const auto& entry) { return entry[0] != entry[1] || entry[1] != entry[2]; };
  const Index samples = std::ranges::any_of(layout.palette, is_coloured) ? 3 : layout.samples;
  ArraySpec spec{{layout.height, layout.width}, {layout.scalar}};
  if (samples > 1) spec.shape.push_back(samples);
  return spec;
}

Shape band_of_picture(const ArraySpec& spec) {
  Shape band = spec.shape;
  band[0] = std::clamp<Index>(kPictureBandBytes / (spec.bytes() / band[0]), 1, band[0]);
  return band;
}

class PictureSource final : public ChunkedSource {
 public:
  PictureSource(const ArraySpec& spec, std::filesystem::path path, OpenPicture open,
                std::unique_ptr<PictureDecoder> decoder)
      : ChunkedSource(spec, band_of_picture(spec)), path_(std::move(path)), open_(open), decoder_(std::move(decoder)) {}

 private:
  void decode(const Block& storage_chunk) override try {
    const Interval rows = intersect(storage_chunk.region, whole(spec().shape)).front();
    const std::lock_guard lock(decoder_mutex_);
    // One that has failed is not used again.
    std::unique_ptr<PictureDecoder> decoder = std::move(decoder_);
    if (!decoder || !decoder->can_reach(rows.begin)) decoder = open_(path_);
    if (spec_of_picture(decoder->layout()) != spec()) throw InputError("it was changed during the run");
    decoder->decode(rows, storage_chunk.data);
    if (!decoder->layout().palette.empty()) look_up(decoder->layout(), rows.size, storage_chunk.as<std::uint8_t>());
    decoder_ = std::move(decoder);
  } catch (const InputError& error) {
    throw RunError(text("cannot read {}: {}", path_.string(), error.what()));
  }

  /// It goes backwards, so that the colours can take the indices' place.
  void look_up(const PictureDecoder::Layout& layout, Index rows, std::uint8_t* pixels) const {
    const Index samples = element_count(spec().shape, 2, spec().rank());
    for (Index pixel = rows * layout.width; pixel-- > 0;) {
      if (pixels[pixel] >= layout.palette.size()) throw InputError("it is damaged: a pixel is not in its palette");
      std::copy_n(layout.palette[pixels[pixel]].begin(), samples, pixels + pixel * samples);
    }
  }

  std::filesystem::path path_;
  OpenPicture open_;
  std::mutex decoder_mutex_;
  std::unique_ptr<PictureDecoder> decoder_;
};

}  // namespace

std::unique_ptr<Source> open_picture(const std::filesystem::path& path, OpenPicture open, std::vector<Axis>& axes) {
  std::unique_ptr<PictureDecoder> decoder = open(path);
  const ArraySpec spec = spec_of_picture(decoder->layout());
  axes.resize(2);
  if (spec.rank() == 3) axes.push_back(colour_axis(spec.shape.back()));
  return std::make_unique<PictureSource>(spec, path, open, std::move(decoder));
}

}  // namespace refocal
