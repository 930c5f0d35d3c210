#include "io/hdf5/conventions.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/text.hpp"
#include "io/hdf5/attributes.hpp"
#include "io/matlab_class.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadConvention = "read an attribute";

std::optional<Scalar> matlab_scalar(const std::string& name) {
  const auto* const found = std::ranges::find(kMatlabClasses, name, &std::pair<std::string_view, Scalar>::first);
  return found == kMatlabClasses.end() ? std::nullopt : std::optional(found->second);
}

bool is_double(hid_t dataset, const char* name) {
  return has_attribute(dataset, name) &&
         H5Tget_size(Handle(H5Aget_type(Handle(H5Aopen(dataset, name, H5P_DEFAULT), kReadConvention)),
                            kReadConvention)) > sizeof(float);
}

/// Passing over such an attribute would give wrong values.
double packing_number(hid_t dataset, const char* name, double otherwise) {
  if (!has_attribute(dataset, name)) return otherwise;
  const std::optional<double> number = read_number(dataset, name);
  if (!number || !std::isfinite(*number)) throw InputError(text("its attribute {} is not one number", name));
  return *number;
}

Handle try_open(hid_t file, const std::string& name) {
  const hid_t object = H5Oopen(file, name.c_str(), H5P_DEFAULT);
  return object < 0 ? Handle() : Handle(object, {});
}

std::string below(const std::string& group, const std::string& name) {
  return name.starts_with('/') ? name : text("{}{}{}", group, group.ends_with('/') ? "" : "/", name);
}

}  // namespace

std::optional<std::string> matlab_other(hid_t object) {
  const std::string name = read_string(object, "MATLAB_class");
  if (name.empty()) return std::nullopt;
  if (has_attribute(object, "MATLAB_sparse")) return kMatlabSparse;
  if (matlab_scalar(name) || (name == "struct" && H5Iget_type(object) == H5I_GROUP)) return std::nullopt;
  if (name == "char" || name == "string") return kMatlabText;
  return name == "cell" ? kMatlabCell : name == "struct" ? kMatlabStructs : text("{} of class {}", kMatlabObject, name);
}

ArraySpec matlab_spec(hid_t dataset, ArraySpec stored) {
  const std::optional<Scalar> scalar = matlab_scalar(read_string(dataset, "MATLAB_class"));
  if (!scalar) return stored;
  if (read_number(dataset, "MATLAB_empty").value_or(0) == 0) {
    if (*scalar == Scalar::logical && stored.dtype == DType{Scalar::uint8}) stored.dtype = {Scalar::logical};
    return stored;
  }
  Shape size(std::min(stored.elements(), kMostAxes));
  if (std::ssize(size) == stored.elements())
    check(H5Dread(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, size.data()), "read its size");
  if (size.empty() || std::ranges::min(size) != 0) throw InputError("it is marked as empty, but its size is not");
  return {{size.rbegin(), size.rend()}, {*scalar}};
}

std::optional<Conversion> netcdf_conversion(hid_t dataset, Scalar stored) {
  Conversion conversion{
      .is_unsigned = lower_case(read_string(dataset, "_Unsigned")) == "true" && as_unsigned(stored) != stored,
      .scale = packing_number(dataset, "scale_factor", 1),
      .offset = packing_number(dataset, "add_offset", 0)};
  const Index bits = 8 * DType{stored}.bytes();
  for (const char* name : {"_FillValue", "missing_value"}) {
    for (double absent : read_numbers(dataset, name)) {
      if (conversion.is_unsigned && absent < 0) absent += std::ldexp(1, static_cast<int>(bits));
      if (stored == Scalar::float32) absent = static_cast<float>(absent);
      if (!std::isnan(absent)) conversion.missing.push_back(absent);
    }
  }
  if (conversion.scale == 1 && conversion.offset == 0 && conversion.missing.empty()) {
    conversion.to = as_unsigned(stored);
    return conversion.is_unsigned ? std::optional(conversion) : std::nullopt;
  }
  const bool is_narrow = bits <= 16 || stored == Scalar::float32;
  const bool is_single = is_narrow && !is_double(dataset, "scale_factor") && !is_double(dataset, "add_offset");
  conversion.to = is_single ? Scalar::float32 : Scalar::float64;
  return conversion;
}

std::string nexus_signal(hid_t file, std::string group) {
  constexpr int kLongestChain = 8;
  for (int step = 0; step < kLongestChain; ++step) {
    const Handle object = try_open(file, group);
    if (object < 0 || H5Iget_type(object) != H5I_GROUP) break;
    const std::string signal = read_string(object, "signal");
    if (!signal.empty() && has_attribute(object, "NX_class")) return below(group, signal);
    const std::string next = read_string(object, "default");
    if (next.empty()) break;
    group = below(group, next);
  }
  return {};
}

std::vector<std::string> nexus_axes(hid_t file, const std::string& dataset) {
  const std::string group = dataset.substr(0, dataset.rfind('/') + 1);
  const Handle object = try_open(file, group);
  if (object < 0 || below(group, read_string(object, "signal")) != dataset) return {};
  std::vector<std::string> names = read_strings(object, "axes");
  for (std::string& name : names) name = below(group, name);
  return names;
}

}  // namespace refocal::hdf5
