#include "io/hdf5/result_layout.hpp"

#include <hdf5.h>
#include <hdf5_hl.h>

#include <algorithm>

#include "engine/core/text.hpp"
#include "io/hdf5/attributes.hpp"
#include "io/hdf5/listing.hpp"
#include "io/hdf5/types.hpp"

namespace refocal::hdf5 {
namespace {

/// Writes that cover whole pages spare the system from reading the rest of them.
constexpr hsize_t kAlignment = 4096;
/// Described in docs/command.md. Raise it for a change that would break a reader of the result's dataset.
constexpr int kFormat = 1;
constexpr const char* kRunAttribute = "refocal_run";
/// A scale's name is also an attribute, and those are limited in size.
constexpr std::size_t kLongestName = 255;

void mark(hid_t object, const std::string& action) {
  const Handle type(H5Tcopy(H5T_C_S1), action);
  check(H5Tset_size(type, sizeof REFOCAL_VERSION), action);
  write_attribute(object, kVersionAttribute, type, REFOCAL_VERSION, action);
}

Handle link_properties(const std::string& action) {
  Handle link(H5Pcreate(H5P_LINK_CREATE), action);
  check(H5Pset_create_intermediate_group(link, 1), action);
  check(H5Pset_char_encoding(link, H5T_CSET_UTF8), action);
  return link;
}

Index add_dataset(hid_t file, const std::string& name, const ArraySpec& spec, const std::string& action) {
  const Handle link = link_properties(action);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE), action);
  check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY), action);
  check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER), action);
  const Handle dataset(
      H5Dcreate2(file, name.c_str(), make_type(spec.dtype), make_space(spec.shape), link, creation, H5P_DEFAULT),
      action);
  mark(dataset, action);
  if (spec.elements() == 0) return 0;
  return check<RunError>(static_cast<Index>(H5Dget_offset(dataset)), action);
}

/// The group that holds a dataset, with its closing slash.
std::string group_of(const std::string& dataset) {
  const std::size_t slash = dataset.rfind('/', dataset.find_last_not_of('/'));
  return slash == std::string::npos ? "/" : dataset.substr(0, slash + 1);
}

/// Adds small datasets to a result's group.
class Companions {
 public:
  Companions(hid_t file, const std::string& result, std::string action)
      : action_(std::move(action)),
        group_(H5Gopen2(file, group_of(result).c_str(), H5P_DEFAULT), action_),
        result_(H5Dopen2(file, result.c_str(), H5P_DEFAULT), action_) {}

  void add_scale(const Axis& axis, unsigned dimension) {
    const std::string name = free_name(axis.name);
    const Handle scale = add(name, "axis", axis.unit, {std::ssize(axis.coordinates)}, axis.coordinates);
    check(H5DSset_scale(scale, name.c_str()), action_);
    check(H5DSattach_scale(result_, scale, dimension), action_);
    check(H5DSset_label(result_, dimension, axis.name.c_str()), action_);
  }

  Index add_reading(const Reading& reading) {
    const Handle dataset = add(free_name(reading.name), "reading", reading.unit, reading.shape, reading.values);
    return reading.values.empty() ? 0 : check(static_cast<Index>(H5Dget_offset(dataset)), action_);
  }

 private:
  /// A name may come from another tool's file, so nothing in it may be taken for a path.
  [[nodiscard]] std::string free_name(const std::string& wanted) const {
    std::string stem = wanted.empty() || wanted == "." ? "_" : wanted.substr(0, kLongestName);
    std::ranges::replace_if(stem, [](char letter) { return letter == '/' || letter == '\0'; }, '_');
    std::string name = stem;
    // Readers take "data" for the result, whatever that is called.
    for (int suffix = 2; name == "data" || check(H5Lexists(group_, name.c_str(), H5P_DEFAULT), action_) > 0; ++suffix) {
      name = text("{}_{}", stem, suffix);
    }
    return name;
  }

  Handle add(const std::string& name, const char* role, const std::string& unit, const Shape& shape,
             const std::vector<double>& values) {
    REFOCAL_CHECK(std::ssize(values) == element_count(shape));
    Handle dataset(H5Dcreate2(group_, name.c_str(), H5T_NATIVE_DOUBLE, make_space(shape), link_properties(action_),
                              H5P_DEFAULT, H5P_DEFAULT),
                   action_);
    check(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), action_);
    mark(dataset, action_);
    write_string(dataset, kRoleAttribute, role, action_);
    write_string(dataset, "units", unit, action_);
    // Otherwise the values are written when the handle closes, which cannot report a full disk.
    check(H5Dflush(dataset), action_);
    return dataset;
  }

  std::string action_;
  Handle group_;
  Handle result_;
};

}  // namespace

void refuse_foreign_datasets(const std::filesystem::path& file) {
  for (const DatasetInfo& dataset : list_datasets(file)) {
    if (!dataset.written_by_refocal) throw InputError(text("it holds {}, which Refocal did not write", dataset.name));
  }
}

Index lay_out(const std::filesystem::path& path, const Address& address, const ArraySpec& spec,
              const std::string& run) {
  const auto held = lock();
  const std::string action = "write " + address.describe();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), action);
  check(H5Pset_alignment(access, kAlignment, kAlignment), action);
  Handle file(check<RunError>(H5Fcreate(path.string().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), action), action);
  mark(file, action);
  write_attribute(file, "refocal_format", H5T_NATIVE_INT, &kFormat, action);
  if (!run.empty()) write_string(file, kRunAttribute, run, action);
  const Index offset = add_dataset(file, address.dataset, spec, action);
  check<RunError>(H5Fclose(file.release()), action);
  return offset;
}

std::string read_run(const std::filesystem::path& path) try {
  const auto held = lock();
  return read_string(open_file(path), kRunAttribute);
} catch (const InputError&) {
  return {};
}

Shape add_companions(const std::filesystem::path& path, const Address& address, const std::vector<Axis>& axes,
                     const std::vector<Reading>& readings) {
  const auto held = lock();
  const std::string action = "write " + address.describe();
  Shape offsets;
  try {
    Handle file(H5Fopen(path.string().c_str(), H5F_ACC_RDWR, H5P_DEFAULT), action);
    {
      Companions companions(file, address.dataset, action);
      for (unsigned dimension = 0; dimension < axes.size(); ++dimension) {
        if (axes[dimension].is_known()) companions.add_scale(axes[dimension], dimension);
      }
      for (const Reading& reading : readings) offsets.push_back(companions.add_reading(reading));
    }
    check(H5Fclose(file.release()), action);
  } catch (const InputError& error) {
    throw RunError(error.what());  // This late, no failure is the user's.
  }
  return offsets;
}

}  // namespace refocal::hdf5
