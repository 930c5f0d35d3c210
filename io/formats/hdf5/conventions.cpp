#include "io/formats/hdf5/conventions.hpp"

#include <cmath>

#include "engine/core/text.hpp"
#include "io/conventions/packing.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/links.hpp"
#include "io/formats/hdf5/types.hpp"

namespace refocal::hdf5 {
namespace {

std::string below(const std::string& group, const std::string& name) {
  return name.starts_with('/') ? name : text("{}{}{}", group, group.ends_with('/') ? "" : "/", name);
}

}  // namespace

void unpack_coordinates(hid_t dataset, const Metadata& metadata, std::span<double> coordinates) {
  const std::optional<Element> element = read_as_number(Handle(H5Dget_type(dataset), "read a type"));
  if (!element) return;
  const std::optional<Conversion> conversion = find_packing(metadata, element->dtype);
  if (!conversion) return;
  const double period = std::ldexp(1, 8 * static_cast<int>(element->dtype.bytes()));
  for (double& coordinate : coordinates) coordinate += conversion->is_unsigned && coordinate < 0 ? period : 0;
  conversion->apply(coordinates);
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
