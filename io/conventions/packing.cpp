#include "io/conventions/packing.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {
namespace {

bool is_floating(Scalar scalar) { return scalar >= Scalar::float16; }

/// value = stored * scale + offset.
struct Scaling {
  double scale = 1;
  double offset = 0;
  /// Whether the file gives either with more than 32 bits.
  bool is_wide = false;

  [[nodiscard]] bool is_identity() const { return scale == 1 && offset == 0; }
  [[nodiscard]] bool contradicts(const Scaling& other) const {
    return !is_identity() && !other.is_identity() && (scale != other.scale || offset != other.offset);
  }

  /// Throws unless the file gives one number, as passing over it would give wrong values.
  double take(const Metadatum& given, const std::string& role) {
    const std::vector<double>& numbers = given.numbers;
    if (numbers.empty() || !std::isfinite(numbers[0]) || std::ranges::count(numbers, numbers[0]) != std::ssize(numbers))
      throw InputError(text("its {} is not one number", role));
    is_wide |= DType{given.type}.bytes() > DType{Scalar::float32}.bytes();
    return numbers[0];
  }
};

Scaling netcdf_scaling(const Metadata& metadata) {
  Scaling scaling;
  if (const auto given = metadata.find(MetadataPlace::dataset, "scale_factor"))
    scaling.scale = scaling.take(*given, "attribute scale_factor");
  if (const auto given = metadata.find(MetadataPlace::dataset, "add_offset"))
    scaling.offset = scaling.take(*given, "attribute add_offset");
  return scaling;
}

bool is_nexus_signal(const Metadata& metadata) {
  if (const auto signal = metadata.find(MetadataPlace::group, "signal")) return signal->text == metadata.name;
  const Metadatum mark = metadata.get(MetadataPlace::dataset, "signal");
  return mark.text == "1" || mark.numbers == std::vector{1.0} || metadata.name == "data";
}

bool is_nexus_axis(const Metadata& metadata, const std::string& field) {
  std::string axes = metadata.get(MetadataPlace::group, "axes").text + ',';
  axes += metadata.get(MetadataPlace::dataset, "axes").text;
  std::ranges::replace(axes, ':', ',');
  return std::ranges::count(split(axes, ','), field) > 0 || metadata.has(MetadataPlace::group, field + "_indices");
}

/// NeXus defines value = (stored + offset) * scaling_factor.
Scaling nexus_scaling_in_group(const Metadata& metadata) {
  const std::string group_class = metadata.get(MetadataPlace::group, "NX_class").text;
  if (group_class.empty()) return {};
  const bool is_data = group_class == "NXdata";
  Scaling scaling;
  const auto field = [&](const std::string& name) -> std::optional<double> {
    const auto given = is_data && name != metadata.name ? metadata.find(MetadataPlace::sibling, name) : std::nullopt;
    if (!given || is_nexus_axis(metadata, name)) return std::nullopt;
    return scaling.take(*given, "NeXus field " + name);
  };
  const auto attribute = [&](const std::string& name) -> std::optional<double> {
    const auto given = metadata.find(MetadataPlace::dataset, name);
    return given ? std::optional(scaling.take(*given, "attribute " + name)) : std::nullopt;
  };
  const bool is_signal = is_data && is_nexus_signal(metadata);
  // Today's spelling comes first, then NXmx's, the deprecated one, and those of NXlog and NXtomoproc.
  std::optional<double> scale = field(metadata.name + "_scaling_factor");
  if (!scale) scale = field(metadata.name + "_scale_factor");
  if (!scale && is_signal) scale = field("scaling_factor");
  if (!scale) scale = attribute("scaling_factor");
  if (!scale && is_signal) scale = attribute("scaling");
  std::optional<double> offset = field(metadata.name + "_offset");
  if (!offset && is_signal) offset = field("offset");
  // The attribute of this name is a vector in a transformation, and a date on a time.
  if (!offset && is_data && metadata.get(MetadataPlace::dataset, "offset").numbers.size() == 1)
    offset = attribute("offset");
  scaling.scale = scale.value_or(1);
  scaling.offset = offset.value_or(0) * scaling.scale;
  return scaling;
}

/// An NXdata group says most, so one of those decides: the group that the dataset was named in, or else an alias's.
Scaling nexus_scaling(const Metadata& metadata) {
  const auto is_in_data = [](const Metadata& link) {
    return link.get(MetadataPlace::group, "NX_class").text == "NXdata";
  };
  Scaling elsewhere = nexus_scaling_in_group(metadata);
  if (!elsewhere.is_identity() && is_in_data(metadata)) return elsewhere;
  Scaling in_data;
  for (const Metadata& alias : metadata.aliases) {
    const Scaling found = nexus_scaling_in_group(alias);
    Scaling& known = is_in_data(alias) ? in_data : elsewhere;
    if (found.contradicts(known))
      throw InputError("it is linked into NeXus groups that scale it in different ways; name it in one of those");
    if (known.is_identity()) known = found;
  }
  return in_data.is_identity() ? elsewhere : in_data;
}

/// What netCDF leaves in unwritten elements. Its conventions take no byte for missing, as bytes have too few values.
std::optional<double> netcdf_default_fill(Scalar stored) {
  switch (stored) {
    case Scalar::int16: return -32767;
    case Scalar::uint16: return 65535;
    case Scalar::int32: return -2147483647;
    case Scalar::uint32: return 4294967295;
    case Scalar::int64: return -9223372036854775806.0;
    case Scalar::uint64: return 18446744073709551614.0;
    case Scalar::float32:
    case Scalar::float64: return 9.9692099683868690e36;
    default: return std::nullopt;
  }
}

bool is_netcdf(const Metadata& metadata, Scalar stored) {
  using enum MetadataPlace;
  if (metadata.has(file, "_NCProperties") || metadata.has(file, "_nc3_strict") ||
      metadata.has(dataset, "_Netcdf4Dimid") || metadata.has(dataset, "_Netcdf4Coordinates"))
    return true;
  // Before release 4.4.1, netCDF did not sign its files.
  const std::string conventions = metadata.get(file, "Conventions").text;
  if (conventions.find("CF") != std::string::npos || conventions.find("COARDS") != std::string::npos) return true;
  const std::optional<double> usual = netcdf_default_fill(stored);
  return usual && metadata.has(dataset, "DIMENSION_LIST") && metadata.get(fill, {}).numbers == std::vector{*usual};
}

/// A number from an attribute, as the elements that equal it are read.
double as_stored(double number, Scalar stored, const Conversion& conversion) {
  if (conversion.is_unsigned && number < 0) return number + std::ldexp(1, 8 * static_cast<int>(DType{stored}.bytes()));
  return stored == Scalar::float32 ? static_cast<float>(number) : number;
}

void add_valid_range(const Metadata& metadata, Scalar stored, Conversion& conversion) {
  const auto limit = [&](const Metadatum& given, std::size_t index, bool is_min) {
    double number = given.numbers[index];
    if (is_floating(given.type) && !is_floating(stored) && conversion.is_scaled()) {
      // A float's limit on packed integers is in unpacked units. Packing has rounded the values at the limit.
      number = std::round((number - conversion.offset) / conversion.scale);
      is_min = is_min == (conversion.scale > 0);
    } else {
      number = as_stored(number, stored, conversion);
    }
    if (!std::isnan(number)) (is_min ? conversion.valid_min : conversion.valid_max) = number;
  };
  if (const Metadatum range = metadata.get(MetadataPlace::dataset, "valid_range"); range.numbers.size() == 2) {
    limit(range, 0, true);
    limit(range, 1, false);
    return;
  }
  for (const bool is_min : {true, false}) {
    const Metadatum given = metadata.get(MetadataPlace::dataset, is_min ? "valid_min" : "valid_max");
    if (given.numbers.size() == 1) limit(given, 0, is_min);
  }
}

void add_missing_values(const Metadata& metadata, DType stored, Conversion& conversion) {
  bool has_marks = false;
  for (const char* name : {"_FillValue", "missing_value"}) {
    for (const double absent : metadata.get(MetadataPlace::dataset, name).numbers) {
      has_marks = true;
      if (!std::isnan(absent)) conversion.missing.push_back(as_stored(absent, stored.scalar, conversion));
    }
  }
  // A result has NaN where a value is missing, and those of release 0.1.0 may carry their input's valid range.
  if (stored.complex || metadata.has(MetadataPlace::dataset, "refocal_version")) return;
  const bool in_netcdf = is_netcdf(metadata, stored.scalar);
  // Where nothing else follows netCDF's conventions, attributes of these names are the user's own.
  if (in_netcdf || has_marks || conversion.is_scaled()) add_valid_range(metadata, stored.scalar, conversion);
  if (!in_netcdf || conversion.is_unsigned || metadata.has(MetadataPlace::dataset, "_FillValue")) return;
  if (const std::optional<double> usual = netcdf_default_fill(stored.scalar)) conversion.missing.push_back(*usual);
}

/// netCDF stores a variable only as far as it was written, and has the rest of an unlimited dimension as missing.
Shape netcdf_padded_shape(const Metadata& metadata, Scalar stored) {
  constexpr double kMaxExtent = 0x1p53;
  const std::vector<double> lengths = metadata.get(MetadataPlace::dimensions, {}).numbers;
  if (lengths.empty() || !is_netcdf(metadata, stored)) return {};
  if (!std::ranges::all_of(lengths, [](double length) { return length >= 0 && length <= kMaxExtent; }))
    throw InputError("the length of one of its dimensions is out of range");
  return {lengths.begin(), lengths.end()};
}

}  // namespace

std::optional<Conversion> find_packing(const Metadata& metadata, DType stored) {
  const Scaling netcdf = netcdf_scaling(metadata);
  const Scaling nexus = nexus_scaling(metadata);
  if (netcdf.contradicts(nexus)) throw InputError("netCDF's attributes scale it in one way, and NeXus's in another");
  const Scaling& scaling = nexus.is_identity() ? netcdf : nexus;
  const Scalar scalar = stored.scalar;
  Conversion conversion{.to = as_unsigned(scalar),
                        .is_unsigned = as_unsigned(scalar) != scalar &&
                                       lower_case(metadata.get(MetadataPlace::dataset, "_Unsigned").text) == "true",
                        .scale = scaling.scale,
                        .offset = scaling.offset,
                        .padded_shape = netcdf_padded_shape(metadata, scalar)};
  add_missing_values(metadata, stored, conversion);
  if (conversion.keeps_values()) return conversion.is_unsigned ? std::optional(conversion) : std::nullopt;
  const bool is_narrow = DType{scalar}.bytes() <= 2 || scalar == Scalar::float32;
  conversion.to = is_narrow && !scaling.is_wide ? Scalar::float32 : Scalar::float64;
  return conversion;
}

}  // namespace refocal
