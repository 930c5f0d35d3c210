#include "io/formats/hdf5/output/companions.hpp"

#include <hdf5.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <cctype>

#include "engine/core/text.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/output/names.hpp"
#include "io/formats/hdf5/scales.hpp"

namespace refocal::hdf5 {
namespace {

/// A scale's name is also an attribute, and those are limited in size.
constexpr std::size_t kMaxScaleName = 255;
/// MATLAB allows 63, and a number may follow.
constexpr std::size_t kMaxVariableStem = 59;

/// A name may come from another tool's file, so nothing in it may be taken for a path.
std::string safe_name(const std::string& wanted, bool for_matlab) {
  std::string name =
      wanted.empty() || wanted == "." ? "_" : wanted.substr(0, for_matlab ? kMaxVariableStem : kMaxScaleName);
  const auto is_unsafe = [&](unsigned char letter) {
    return for_matlab ? std::isalnum(letter) == 0 : letter == '/' || letter == '\0';
  };
  std::ranges::replace_if(name, is_unsafe, '_');
  return for_matlab && !is_identifier(name) ? 'x' + name : name;
}

}  // namespace

Companions::Companions(const Writer& writer, std::string group, bool has_scales)
    : writer_(writer), group_(std::move(group)), attaches_(has_scales && !(writer.is_matlab() && group_ == "/")) {}

void Companions::add_axes(hid_t dataset, const std::vector<Axis>& axes, const std::string& owner) {
  const std::string& action = writer_.action();
  const Shape shape = shape_of_space(Handle(H5Dget_space(dataset), action));
  std::vector<hid_t> in_use;
  // The axes go in order, since netCDF gives a reading the first dimensions of its lengths.
  for (unsigned dimension = 0; dimension < axes.size(); ++dimension) {
    const Axis& axis = axes[dimension];
    if (axis.is_known()) in_use.push_back(scale_for(axis, owner, in_use));
    if (!attaches_) continue;
    const hid_t scale = axis.is_known() ? in_use.back() : placeholder_for(dimension, shape.at(dimension));
    check<RunError>(H5DSattach_scale(dataset, scale, dimension), action);
    if (axis.is_known()) check<RunError>(H5DSset_label(dataset, dimension, axis.name.c_str()), action);
  }
}

hid_t Companions::scale_for(const Axis& axis, const std::string& owner, const std::vector<hid_t>& in_use) {
  // Outputs grow at rates of their own, so they share no axis along which they do.
  const bool grows = writer_.grows() && axis.coordinates.empty();
  for (const Scale& scale : scales_) {
    if (!grows && scale.axis == axis && std::ranges::count(in_use, hid_t{scale.dataset}) == 0) return scale.dataset;
  }
  std::string name = free_name(axis.name);
  if (!owner.empty() && name != safe_name(axis.name, writer_.is_matlab()))
    name = free_name(text("{}_{}", owner, axis.name));
  REFOCAL_CHECK(axis.exact.empty() || axis.exact.size() == axis.coordinates.size());
  const Shape shape{std::ssize(axis.coordinates)};
  Handle scale = axis.exact.empty() ? add(name, "axis", axis.unit, {shape, {Scalar::float64}}, axis.coordinates.data())
                                    : add(name, "axis", axis.unit, {shape, {Scalar::int64}}, axis.exact.data());
  for (const auto& [key, value] : axis.attributes) write_string(scale, key.c_str(), value, writer_.action());
  if (attaches_) check<RunError>(H5DSset_scale(scale, name.c_str()), writer_.action());
  scales_.push_back({axis, std::move(scale)});
  return scales_.back().dataset;
}

// netCDF needs a scale on every dimension of a dataset or on none, and lends a dataset without any the coordinates of
// the same length that it finds in the group. A placeholder has a length, and takes no space.
hid_t Companions::placeholder_for(unsigned dimension, Index length) {
  Handle& scale = placeholders_[{dimension, length}];
  if (scale >= 0 && !(writer_.grows() && length == 0)) return scale;
  scale =
      writer_.add_dataset(group_ + free_name(text("dim_{}", dimension)), {{length}, {Scalar::float32}}, H5P_DEFAULT);
  write_string(scale, kRoleAttribute, "dimension", writer_.action());
  check<RunError>(H5DSset_scale(scale, text("{}.{:10}", kPlaceholder, length).c_str()), writer_.action());
  return scale;
}

Index Companions::add_reading(const Reading& reading) {
  REFOCAL_CHECK(std::ssize(reading.values) == element_count(reading.shape));
  const ArraySpec spec{reading.shape, {Scalar::float64}};
  return writer_.offset_of(add(free_name(reading.name), "reading", reading.unit, spec, reading.values.data()));
}

std::string Companions::free_name(const std::string& wanted) const {
  return first_free(safe_name(wanted, writer_.is_matlab()), [&](const std::string& name) {
    // Users' programs take "data" for the result, whatever that is called.
    return name == "data" ||
           check(H5Lexists(writer_.file(), (group_ + name).c_str(), H5P_DEFAULT), writer_.action()) > 0;
  });
}

Handle Companions::add(const std::string& name, const char* role, const std::string& unit, const ArraySpec& spec,
                       const void* values) const {
  Handle dataset = writer_.add_array(group_ + name, spec, values);
  write_string(dataset, kRoleAttribute, role, writer_.action());
  write_string(dataset, "units", unit, writer_.action());
  return dataset;
}

}  // namespace refocal::hdf5
