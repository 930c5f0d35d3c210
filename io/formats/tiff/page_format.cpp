#include "io/formats/tiff/page_format.hpp"

#include <tiffio.h>

#include <algorithm>
#include <limits>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal::tiff {
namespace {

/// A block is decoded whole, and each thread holds one.
constexpr Index kMaxBlockBytes = 4 * kGiB;

Index extent_in(const Tags& tags, Index tag, Index fallback, std::string_view what) {
  const Index extent = tags.integer(tag, fallback);
  if (extent < 1 || extent > std::numeric_limits<std::uint32_t>::max())
    throw InputError(text("it is damaged: a page's {} is {}", what, extent));
  return extent;
}

Index bits_per_sample(const Tags& tags, Index samples) {
  constexpr Index kMaxBits = 128;
  Shape bits = tags.integers(TIFFTAG_BITSPERSAMPLE, samples);
  if (bits.empty()) return 1;
  // Zeiss LSM stores an offset even where two values would fit in its place.
  if (bits.size() == 2 && bits[0] != bits[1] && (bits[0] > kMaxBits || bits[1] == 0))
    return tags.bytes().number(tags.bytes().number(tags.find(TIFFTAG_BITSPERSAMPLE)->offset, 4), 2);
  if (std::ranges::min(bits) != std::ranges::max(bits))
    throw InputError(text("its samples differ in size, with {} bits; save it with one size", format_position(bits)));
  return bits.front();
}

/// The smallest type that holds such samples.
DType sample_type(Index format, Index bits) {
  using enum Scalar;
  const bool complex = format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP;
  const bool is_float = format == SAMPLEFORMAT_IEEEFP || format == SAMPLEFORMAT_COMPLEXIEEEFP;
  const bool is_signed = format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_COMPLEXINT;
  if (bits == 1 && !is_float && !is_signed) return {logical};
  const bool may_be_packed = !complex && (is_float ? bits == 24 : bits > 0 && bits < 32);
  std::vector<Scalar> choices{uint8, uint16, uint32, uint64};
  if (is_signed) choices = {int8, int16, int32, int64};
  if (is_float) choices = {float16, float32, float64};
  for (const Scalar scalar : choices) {
    const Index room = 8 * DType{scalar, complex}.bytes();
    if (room == bits || (may_be_packed && room > bits)) return {scalar, complex};
  }
  throw InputError(text("its samples are {} of {} bits, which no type holds",
                        complex    ? "complex numbers"
                        : is_float ? "floats"
                                   : "integers",
                        bits));
}

void check_compression(Index compression) {
  constexpr Index kMaxCode = std::numeric_limits<std::uint16_t>::max();
  const bool is_code = compression >= 0 && compression <= kMaxCode;
  const auto code = static_cast<std::uint16_t>(compression);
  if (is_code && code != COMPRESSION_OJPEG && TIFFIsCODECConfigured(code) != 0) return;
  const TIFFCodec* const codec = is_code ? TIFFFindCODEC(code) : nullptr;
  throw InputError(text("it is compressed by {}, which Refocal cannot decode; save it with Deflate, LZW or none",
                        codec != nullptr ? codec->name : text("method {}", compression)));
}

/// JPEG's decoder fills in the colours that are left out, but no other does.
void check_subsampling(const Tags& tags, const PageFormat& format) {
  if (tags.integer(TIFFTAG_PHOTOMETRIC, 0) != PHOTOMETRIC_YCBCR || format.spec.shape[kSamples] == 1) return;
  if (format.compression == COMPRESSION_JPEG && !format.is_planar()) return;
  if (std::ranges::any_of(tags.integers(TIFFTAG_YCBCRSUBSAMPLING, 2), [](Index factor) { return factor != 1; }))
    throw InputError("its colours are stored as subsampled YCbCr; save it as RGB or grey");
}

const Tags::Entry& block_offsets(const Tags& tags) {
  for (const Index tag : {TIFFTAG_TILEOFFSETS, TIFFTAG_STRIPOFFSETS}) {
    if (const Tags::Entry* const entry = tags.find(tag)) return *entry;
  }
  throw InputError("it is damaged: a page does not say where its pixels are");
}

Shape block_shape(const Tags& tags, const Shape& page, bool is_tiled) {
  const Index samples = tags.integer(TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE ? 1 : page[kSamples];
  if (is_tiled) {
    return {extent_in(tags, TIFFTAG_TILEDEPTH, 1, "tile depth"), extent_in(tags, TIFFTAG_TILELENGTH, 0, "tile height"),
            extent_in(tags, TIFFTAG_TILEWIDTH, 0, "tile width"), samples};
  }
  // Cameras that write one strip often give it no height, or a wrong one.
  const Index rows = block_offsets(tags).count == 1 ? 0 : tags.integer(TIFFTAG_ROWSPERSTRIP, 0);
  return {1, rows < 1 ? page[kRows] : std::min(rows, page[kRows]), page[kColumns], samples};
}

/// Checks the place that the page's lists give to a block with `decoded` bytes of pixels.
Interval checked_block(Interval stored, Index decoded, const PageFormat& format, Index file_bytes) {
  // No codec shrinks a large block further than this, so a few bytes cannot ask for all the memory.
  constexpr Index kMaxRatio = 1 << 16;
  constexpr Index kSmallBlockBytes = 64 * kMiB;
  const bool is_blank = stored.begin == 0 || stored.size == 0;
  if (decoded > kMaxBlockBytes && (is_blank || format.is_compressed() || format.is_tiled)) {
    throw InputError(text("a strip or tile of its pages takes {}, and the limit is {}; save it in smaller tiles",
                          format_bytes(decoded), format_bytes(kMaxBlockBytes)));
  }
  if (is_blank) return {};
  if (stored.size < 0 || (format.is_compressed() ? decoded > kSmallBlockBytes && stored.size < decoded / kMaxRatio
                                                 : stored.size < decoded))
    throw InputError(text("it is damaged: a strip or tile has {} bytes for {} of pixels", stored.size, decoded));
  const Index room = stored.begin < 0 ? 0 : file_bytes - stored.begin;
  if (!format.is_compressed()) stored.size = decoded;
  // Zeiss LSM gives the size that a strip had before it was compressed.
  if (format.is_compressed() && stored.size == decoded && room > 0) stored.size = std::min(decoded, room);
  if (stored.size > room) throw InputError("it is truncated or damaged: its pixels go past its end");
  return stored;
}

}  // namespace

PageFormat PageFormat::of(const Tags& tags) {
  const Shape shape{extent_in(tags, TIFFTAG_IMAGEDEPTH, 1, "depth"), extent_in(tags, TIFFTAG_IMAGELENGTH, 0, "height"),
                    extent_in(tags, TIFFTAG_IMAGEWIDTH, 0, "width"),
                    extent_in(tags, TIFFTAG_SAMPLESPERPIXEL, 1, "number of samples")};
  if (shape[kSamples] > std::numeric_limits<std::uint16_t>::max())
    throw InputError(text("it is damaged: a pixel has {} samples", shape[kSamples]));
  const Index bits = bits_per_sample(tags, shape[kSamples]);
  const bool is_tiled = tags.integer(TIFFTAG_TILEWIDTH, 0) != 0;
  PageFormat format{.spec = {shape, sample_type(tags.integer(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT), bits)},
                    .block = block_shape(tags, shape, is_tiled),
                    .bits = bits,
                    .compression = tags.integer(TIFFTAG_COMPRESSION, COMPRESSION_NONE),
                    .predictor = std::max<Index>(tags.integer(TIFFTAG_PREDICTOR, 0), PREDICTOR_NONE),
                    .is_tiled = is_tiled,
                    .is_bit_reversed = tags.integer(TIFFTAG_FILLORDER, 0) == FILLORDER_LSB2MSB};
  // Counting refuses what is beyond any machine.
  element_count(shape);
  element_count(format.block);
  check_compression(format.compression);
  check_subsampling(tags, format);
  return format;
}

bool PageFormat::is_compressed() const { return compression != COMPRESSION_NONE; }

Index PageFormat::block_number(const Shape& position) const {
  Index number = position[kSamples];
  for (const PageAxis axis : {kDepth, kRows, kColumns})
    number = number * ceil_div(spec.shape[axis], block[axis]) + position[axis];
  return number;
}

Index PageFormat::block_bytes(Index number) const {
  if (is_tiled) return block[kDepth] * block[kRows] * row_bytes();
  const Index first_row = number % ceil_div(spec.shape[kRows], block[kRows]) * block[kRows];
  return std::min(block[kRows], spec.shape[kRows] - first_row) * row_bytes();
}

Index PageFormat::page_bytes() const {
  return spec.shape[kDepth] * spec.shape[kRows] * row_bytes() * (spec.shape[kSamples] / block[kSamples]);
}

std::vector<Interval> find_blocks(const Tags& tags, const PageFormat& format) {
  const Index count = format.block_count();
  const Index offsets_tag = block_offsets(tags).tag;
  const Shape offsets = tags.integers(offsets_tag, count);
  if (std::ssize(offsets) < count) {
    throw InputError(text("it is damaged: a page of {} x {} pixels lists {} of its {} strips or tiles",
                          format.spec.shape[kRows], format.spec.shape[kColumns], offsets.size(), count));
  }
  const Shape sizes =
      tags.integers(offsets_tag == TIFFTAG_TILEOFFSETS ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, count);
  if (format.is_compressed() && std::ssize(sizes) < count)
    throw InputError("it is damaged: a page does not give the sizes of its strips or tiles");
  // The size of an only strip says nothing new, and is often wrong.
  const bool has_sizes = std::ssize(sizes) == count && (format.is_compressed() || format.is_tiled || count > 1);
  std::vector<Interval> blocks;
  blocks.reserve(count);
  for (Index number = 0; number < count; ++number) {
    const Index decoded = format.block_bytes(number);
    blocks.push_back(
        checked_block({offsets[number], has_sizes ? sizes[number] : decoded}, decoded, format, tags.bytes().size()));
  }
  return blocks;
}

Index contiguous_start(const PageFormat& format, const std::vector<Interval>& blocks) {
  const auto are_apart = [](Interval first, Interval second) { return first.end() != second.begin; };
  if (format.is_compressed() || format.is_tiled || std::ranges::adjacent_find(blocks, are_apart) != blocks.end())
    return 0;
  return blocks.front().begin;
}

}  // namespace refocal::tiff
