#include "io/formats/tiff/calibration.hpp"

#include <pugixml.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/conventions/decoding.hpp"
#include "io/formats/tiff/imagej.hpp"
#include "io/formats/tiff/reader.hpp"

namespace refocal {
namespace {

constexpr Index kGdalMetadataTag = 42112;
constexpr Index kGdalNoDataTag = 42113;

double tag_number(std::string_view words, std::string_view role) {
  words = trimmed(words);
  double number = 0;
  const char* const end = std::to_address(words.end());
  if (const auto [stop, failure] = std::from_chars(std::to_address(words.begin()), end, number);
      failure != std::errc() || stop != end)
    throw InputError(text(R"(its {} is "{}", which is no number)", role, printable(words)));
  return number;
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

void add_gdal_scaling(const TiffTags& tags, Index samples, Conversion& conversion) {
  for (const std::string& xml : tags.texts(kGdalMetadataTag)) {
    pugi::xml_document metadata;
    if (!metadata.load_buffer(xml.data(), xml.size())) throw InputError("its GDAL metadata is damaged");
    conversion.scale = gdal_coefficient(metadata, "scale", samples, 1);
    conversion.offset = gdal_coefficient(metadata, "offset", samples, 0);
  }
}

void add_gdal_no_data(const TiffTags& tags, Scalar stored, Conversion& conversion) {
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
void add_imagej_calibration(const TiffTags& tags, const ArraySpec& page, Conversion& conversion) {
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

}  // namespace

std::optional<Conversion> find_tiff_calibration(const std::filesystem::path& path, Source& stored) {
  TiffReader reader(path);
  const Index first = reader.page();
  while (reader.is_thumbnail() && reader.next_page()) {
  }
  if (reader.is_thumbnail()) reader.go_to(first);
  const TiffTags tags(TiffBytes(path), reader.page());
  const ArraySpec page = reader.spec();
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

}  // namespace refocal
