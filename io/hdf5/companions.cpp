#include "io/hdf5/companions.hpp"

#include <hdf5.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <cctype>

#include "engine/core/text.hpp"
#include "io/hdf5/attributes.hpp"
#include "io/hdf5/listing.hpp"
#include "io/hdf5/scales.hpp"

namespace refocal::hdf5 {
namespace {

/// A scale's name is also an attribute, and those are limited in size.
constexpr std::size_t kLongestName = 255;
/// MATLAB allows 63, and a number may follow.
constexpr std::size_t kLongestVariable = 59;

/// The group that holds a dataset, with its closing slash.
std::string group_of(const std::string& dataset) {
  const std::size_t slash = dataset.rfind('/', dataset.find_last_not_of('/'));
  return slash == std::string::npos ? "/" : dataset.substr(0, slash + 1);
}

/// A name may come from another tool's file, so nothing in it may be taken for a path.
std::string safe_name(const std::string& wanted, bool for_matlab) {
  std::string name =
      wanted.empty() || wanted == "." ? "_" : wanted.substr(0, for_matlab ? kLongestVariable : kLongestName);
  const auto is_unsafe = [&](unsigned char letter) {
    return for_matlab ? std::isalnum(letter) == 0 : letter == '/' || letter == '\0';
  };
  std::ranges::replace_if(name, is_unsafe, '_');
  return for_matlab && !is_identifier(name) ? 'x' + name : name;
}

class Companions {
 public:
  Companions(const Writer& writer, const std::string& result)
      : writer_(writer),
        group_(group_of(result)),
        result_(H5Dopen2(writer.file(), result.c_str(), H5P_DEFAULT), writer.action()) {}

  void add_scale(const Axis& axis, unsigned dimension) {
    const std::string name = free_name(axis.name);
    const Handle scale = add(name, "axis", axis.unit, {std::ssize(axis.coordinates)}, axis.coordinates);
    for (const auto& [key, value] : axis.attributes) write_string(scale, key.c_str(), value, writer_.action());
    if (writer_.is_matlab()) return;
    check<RunError>(H5DSset_scale(scale, name.c_str()), writer_.action());
    check<RunError>(H5DSattach_scale(result_, scale, dimension), writer_.action());
    check<RunError>(H5DSset_label(result_, dimension, axis.name.c_str()), writer_.action());
  }

  /// netCDF needs a scale on every dimension or on none. This one has a length, and takes no space.
  void add_placeholder(unsigned dimension) {
    const Index length = shape_of_space(Handle(H5Dget_space(result_), writer_.action())).at(dimension);
    const Handle scale =
        writer_.add_dataset(group_ + free_name(text("dim_{}", dimension)), {{length}, {Scalar::float32}}, H5P_DEFAULT);
    write_string(scale, kRoleAttribute, "dimension", writer_.action());
    check<RunError>(H5DSset_scale(scale, text("{}.{:10}", kPlaceholder, length).c_str()), writer_.action());
    check<RunError>(H5DSattach_scale(result_, scale, dimension), writer_.action());
  }

  Index add_reading(const Reading& reading) {
    return writer_.offset_of(add(free_name(reading.name), "reading", reading.unit, reading.shape, reading.values));
  }

 private:
  [[nodiscard]] std::string free_name(const std::string& wanted) const {
    const auto is_taken = [&](const std::string& name) {
      // Readers take "data" for the result, whatever that is called.
      return name == "data" ||
             check(H5Lexists(writer_.file(), (group_ + name).c_str(), H5P_DEFAULT), writer_.action()) > 0;
    };
    const std::string stem = safe_name(wanted, writer_.is_matlab());
    std::string name = stem;
    for (int suffix = 2; is_taken(name); ++suffix) name = text("{}_{}", stem, suffix);
    return name;
  }

  Handle add(const std::string& name, const char* role, const std::string& unit, const Shape& shape,
             const std::vector<double>& values) {
    REFOCAL_CHECK(std::ssize(values) == element_count(shape));
    Handle dataset = writer_.add_array(group_ + name, {shape, {Scalar::float64}}, values.data());
    write_string(dataset, kRoleAttribute, role, writer_.action());
    write_string(dataset, "units", unit, writer_.action());
    return dataset;
  }

  const Writer& writer_;
  std::string group_;
  Handle result_;
};

}  // namespace

Shape add_companions(const Writer& writer, const std::string& result, const std::vector<Axis>& axes,
                     const std::vector<Reading>& readings) {
  Companions companions(writer, result);
  const bool has_scales = !writer.is_matlab() && std::ranges::any_of(axes, &Axis::is_known);
  // In order, since netCDF gives a reading the first dimensions of its lengths.
  for (unsigned dimension = 0; dimension < axes.size(); ++dimension) {
    if (axes[dimension].is_known()) {
      companions.add_scale(axes[dimension], dimension);
    } else if (has_scales) {
      companions.add_placeholder(dimension);
    }
  }
  Shape offsets;
  for (const Reading& reading : readings) offsets.push_back(companions.add_reading(reading));
  return offsets;
}

}  // namespace refocal::hdf5
