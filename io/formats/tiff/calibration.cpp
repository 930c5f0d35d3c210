#include "io/formats/tiff/calibration.hpp"

#include <pugixml.hpp>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/host_copy.hpp"
#include "io/conventions/decoding.hpp"
#include "io/formats/tiff/imagej.hpp"
#include "io/sources/converted.hpp"

namespace refocal::tiff {
namespace {

constexpr Index kGdalMetadataTag = 42112;
constexpr Index kGdalNoDataTag = 42113;

double tag_number(std::string_view words, std::string_view role) {
  const std::optional<double> number = parse_real(words);
  if (!number) throw InputError(text(R"(its {} is "{}", which is no number)", role, printable(trimmed(words))));
  return *number;
}

/// GDAL gives each sample a scale and an offset of its own, or none.
double gdal_coefficient(const pugi::xml_document& metadata, std::string_view role, Index samples, double fallback) {
  std::map<Index, double> given;
  for (const pugi::xml_node item : metadata.child("GDALMetadata").children("Item")) {
    if (lower_case(item.attribute("role").value()) == role)
      given[item.attribute("sample").as_llong()] = tag_number(item.child_value(), text("GDAL {}", role));
  }
  const double shared = std::ssize(given) < samples ? fallback : given.begin()->second;
  if (!std::ranges::all_of(given, [&](const auto& entry) { return entry.second == shared; }))
    throw InputError(text("its bands differ in their GDAL {}; gdal_translate -unscale applies it", role));
  return shared;
}

void add_gdal_scaling(const Tags& tags, Index samples, Conversion& conversion) {
  for (const std::string& xml : tags.texts(kGdalMetadataTag)) {
    pugi::xml_document metadata;
    if (!metadata.load_buffer(xml.data(), xml.size())) throw InputError("its GDAL metadata is damaged");
    conversion.scale = gdal_coefficient(metadata, "scale", samples, 1);
    conversion.offset = gdal_coefficient(metadata, "offset", samples, 0);
  }
}

void add_gdal_no_data(const Tags& tags, Scalar stored, Conversion& conversion) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  for (const std::string& words : tags.texts(kGdalNoDataTag)) {
    const double absent = words.empty() ? std::nan("") : tag_number(words, "GDAL_NODATA");
    if (std::isnan(absent)) continue;
    const bool is_single = stored == Scalar::float32;
    conversion.missing.push_back(is_single && std::abs(absent) <= kLargest ? static_cast<float>(absent) : absent);
    // Programs mark gaps by the largest float, and write that with as few as six digits.
    if (is_single && std::abs(std::abs(absent) / kLargest - 1) < 2e-6)
      conversion.missing.push_back(std::copysign(kLargest, absent));
  }
}

/// ImageJ calibrates 8 and 16 bits by the function `cf`, of which 0 is value = c0 + c1 * stored.
void add_imagej_calibration(const Tags& tags, const ArraySpec& page, Conversion& conversion) {
  constexpr std::string_view kNone = "20";
  const std::string description = imagej_description(tags).value_or("");
  const std::string_view function = imagej_value(description, "cf");
  const bool is_grey =
      page.shape.back() == 1 && (page.dtype.scalar == Scalar::uint8 || page.dtype.scalar == Scalar::uint16);
  if (function.empty() || function == kNone || !is_grey) return;
  if (function != "0")
    throw InputError("ImageJ calibrates its values by a curve; convert it to 32 bits there, which applies that");
  conversion.offset = tag_number(imagej_value(description, "c0"), "ImageJ calibration");
  conversion.scale = tag_number(imagej_value(description, "c1"), "ImageJ calibration");
}

/// Molecular Dynamics' scanners store a gel's values in proportion, or as their square roots.
class GelSource final : public Source {
 public:
  GelSource(std::unique_ptr<Source> stored, bool is_root, float scale)
      : Source({stored->spec().shape, {Scalar::float32}}),
        stored_(make_converted_source(std::move(stored), nullptr, {.to = Scalar::float32})),
        is_root_(is_root),
        scale_(scale) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    stored_->read(part, into, executor);
    for_each_piece(Runs(part, into.region, into.region, sizeof(float)), into.data, executor,
                   [&](Runs::Offsets at, Index bytes) {
                     for (float& value : std::span(reinterpret_cast<float*>(into.data + at.to), bytes / sizeof(float)))
                       value = (is_root_ ? value * value : value) * scale_;
                   });
  }

  [[nodiscard]] bool is_concurrent() const override { return stored_->is_concurrent(); }
  [[nodiscard]] ChunkLayout chunk_layout() const override { return stored_->chunk_layout(); }
  void cache_chunks(Index count) override { stored_->cache_chunks(count); }

 private:
  std::unique_ptr<Source> stored_;
  bool is_root_;
  float scale_;
};

/// The first page's directory has the tags of a gel, or else the next one may.
Tags with_gel_tags(const Tags& first) try {
  return first.find(kGelEncodingTag) != nullptr || first.next() == 0 ? first : Tags(first.bytes(), first.next());
} catch (const InputError&) {
  // The list of pages has dealt with that.
  return first;
}

bool calibrate_gel(const Tags& tags, std::unique_ptr<Source>& source) {
  constexpr Index kScaleTag = 33446;
  enum Encoding : std::uint8_t { kSquareRoot = 2, kLinear = 128 };
  const Index encoding = tags.integer(kGelEncodingTag, 0);
  if ((encoding != kSquareRoot && encoding != kLinear) || source->spec().dtype.complex) return false;
  const double scale = tags.rational(kScaleTag);
  if (scale == 0) throw InputError("it is a Molecular Dynamics gel without the scale of its values");
  source = std::make_unique<GelSource>(std::move(source), encoding == kSquareRoot, static_cast<float>(scale));
  return true;
}

std::optional<Conversion> find_conversion(const Tags& tags, const ArraySpec& page, Source& stored) {
  const Scalar scalar = page.dtype.scalar;

  Conversion conversion;
  add_gdal_scaling(tags, page.shape.back(), conversion);
  add_imagej_calibration(tags, page, conversion);
  if (!std::isfinite(conversion.scale) || !std::isfinite(conversion.offset))
    throw InputError("its scale is not finite");
  // One part of a complex number may well equal the mark, which is most often 0.
  if (!page.dtype.complex) add_gdal_no_data(tags, scalar, conversion);
  if (conversion.keeps_values()) return std::nullopt;
  if (is_only_for_gaps(conversion, page.dtype) && !has_gaps(stored, conversion)) return std::nullopt;

  // This is how ImageJ stores signed 16-bit data.
  const bool is_shifted = scalar == Scalar::uint16 && conversion.scale == 1 && conversion.offset == -32768;
  const bool is_narrow = DType{scalar}.bytes() <= 2 || scalar == Scalar::float32;
  if (is_shifted && conversion.missing.empty()) {
    conversion.to = Scalar::int16;
  } else if (is_narrow && !conversion.is_scaled()) {
    conversion.to = Scalar::float32;
  }
  return conversion;
}

}  // namespace

double blank_value(const Tags& tags) {
  const std::vector<std::string> marks = tags.texts(kGdalNoDataTag);
  return marks.empty() ? 0 : parse_real(marks.front()).value_or(0);
}

bool calibrate(const Tags& tags, const ArraySpec& page, std::unique_ptr<Source>& source) {
  if (calibrate_gel(with_gel_tags(tags), source)) return true;
  const std::optional<Conversion> conversion = find_conversion(tags, page, *source);
  if (conversion) source = make_converted_source(std::move(source), nullptr, *conversion);
  return conversion.has_value();
}

}  // namespace refocal::tiff
