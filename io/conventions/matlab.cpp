#include "io/conventions/matlab.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/conventions/matlab_class.hpp"

namespace refocal {
namespace {

std::optional<Scalar> matlab_scalar(const std::string& name) {
  const auto* const found = std::ranges::find(kMatlabClasses, name, &std::pair<std::string_view, Scalar>::first);
  return found == kMatlabClasses.end() ? std::nullopt : std::optional(found->second);
}

std::string matlab_class(const Metadata& metadata, MetadataPlace place = MetadataPlace::dataset) {
  return metadata.get(place, "MATLAB_class").text;
}

}  // namespace

std::optional<std::string> matlab_other(const Metadata& metadata, MetadataPlace place) {
  const std::string name = matlab_class(metadata, place);
  if (name.empty()) return std::nullopt;
  if (metadata.has(place, "MATLAB_sparse")) return kMatlabSparse;
  if (matlab_scalar(name) || (name == "struct" && place == MetadataPlace::group)) return std::nullopt;
  if (name == "char" || name == "string") return kMatlabText;
  return name == "cell" ? kMatlabCell : name == "struct" ? kMatlabStructs : text("{} of class {}", kMatlabObject, name);
}

DType matlab_dtype(const Metadata& metadata, DType stored) {
  return stored == DType{Scalar::uint8} && matlab_class(metadata) == "logical" ? DType{Scalar::logical} : stored;
}

std::optional<ArraySpec> matlab_empty(const Metadata& metadata, const std::function<std::vector<double>()>& read_size) {
  constexpr double kMaxExtent = 0x1p53;
  const std::optional<Scalar> scalar = matlab_scalar(matlab_class(metadata));
  if (!scalar) return std::nullopt;
  const std::vector<double> mark = metadata.get(MetadataPlace::dataset, "MATLAB_empty").numbers;
  if (mark.size() != 1 || mark[0] == 0) return std::nullopt;
  const std::vector<double> size = read_size();
  const auto is_extent = [](double extent) { return extent >= 0 && extent <= kMaxExtent; };
  if (std::ssize(size) > kMaxAxes || std::ranges::count(size, 0) == 0 || !std::ranges::all_of(size, is_extent))
    throw InputError("it is marked as empty, but its size is not");
  return ArraySpec{{size.rbegin(), size.rend()}, {*scalar}};
}

}  // namespace refocal
