#include "io/formats/hdf5/output/input_attributes.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "engine/core/interface.hpp"
#include "engine/core/text.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/metadata.hpp"
#include "io/formats/hdf5/output/provenance.hpp"
#include "io/formats/hdf5/scales.hpp"

namespace refocal::hdf5 {
namespace {

// Names of attributes. One that ends in * stands for all that start so.

/// These tie an object to its own file, and mean nothing in another.
constexpr std::array kBookkeeping{"refocal_*",      "MATLAB_*",      "DIMENSION_*", "IMAGE_*",
                                  "OCTAVE_*",       "PYTABLES_*",    "CLASS",       "NAME",
                                  "REFERENCE_LIST", "_NCProperties", "_Netcdf4*",   "_nc3_strict"};
/// In a NeXus file, this is often the file's full path.
constexpr const char* kNexusFileName = "file_name";
/// Readers apply these to the stored numbers, and a result's have had that done.
constexpr std::array kAboutPacking{"scale_factor",  "add_offset", "scaling_factor", "_Unsigned", "_FillValue",
                                   "missing_value", "valid_*",    "actual_range",   "_Quantize*"};
/// These describe the rest of a netCDF or NeXus file. In other files they are the user's own.
constexpr std::array kAboutStructure{"Conventions",   "coordinates", "grid_mapping",  "bounds", "ancillary_variables",
                                     "cell_measures", "NX_*",        "NeXus_version", "HDF5_*", "h5py_version",
                                     "file_*",        "creator",     "default",       "signal", "axes",
                                     "target",        "offset",      "scaling"};
constexpr std::array kAboutQuantity{"units", "unit", "long_name", "standard_name"};
/// Who made the data, where and on what terms, which no stage can change. They are matched in any case.
constexpr std::array kAboutOrigin{"author",    "operator",   "creator_*",       "institution", "instrument",
                                  "site",      "project",    "experiment",      "license",     "licence",
                                  "copyright", "references", "acknowledgement", "history"};

/// Names the attributes that an object has from the input, one a line, by which they are told from the user's.
constexpr const char* kCopiedAttribute = "refocal_copied";

/// netCDF crashes on a longer one.
constexpr std::size_t kMaxNameBytes = 255;

bool is_among(std::span<const char* const> patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
  });
}

/// The name as netCDF can take it: in UTF-8, and not too long.
std::string portable_name(const std::string& name) {
  using nlohmann::json;
  if (name.size() <= kMaxNameBytes && std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; }))
    return name;
  return json::parse(json(name.substr(0, kMaxNameBytes)).dump(-1, ' ', false, json::error_handler_t::ignore));
}

std::string as_line(std::string name) {
  std::ranges::replace(name, '\n', ' ');
  return std::string(trimmed(name));
}

/// Adds the names of an object's attributes. Returns false if damage hides some.
bool list_attributes(hid_t object, std::vector<std::string>& names) {
  const H5A_operator2_t collect = [](hid_t, const char* name, const H5A_info_t*, void* found) -> herr_t {
    static_cast<std::vector<std::string>*>(found)->emplace_back(name);
    return 0;
  };
  return H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names) >= 0;
}

/// An attribute with its values. Each call throws InputError.
class AttributeCopy final : public Interface {
 public:
  AttributeCopy(hid_t owner, const std::string& name) : action_("copy " + name), name_(portable_name(name)) {
    const Handle original(H5Aopen(owner, name.c_str(), H5P_DEFAULT), action_);
    type_ = {H5Tcopy(Handle(H5Aget_type(original), action_)), action_};
    space_ = {H5Aget_space(original), action_};
    if (check(H5Tdetect_class(type_, H5T_REFERENCE), action_) > 0) return;
    values_.resize(std::max<std::size_t>(element_count(shape_of_space(space_)), 1) * H5Tget_size(type_));
    check(H5Aread(original, type_, values_.data()), action_);
  }

  ~AttributeCopy() override {
    if (!is_reference()) H5Dvlen_reclaim(type_, space_, H5P_DEFAULT, values_.data());
  }

  /// It would lead nowhere in another file.
  [[nodiscard]] bool is_reference() const { return values_.empty(); }

  /// netCDF fails on an object with such an attribute, so this one has to become a dataset.
  [[nodiscard]] bool has_several_axes() const { return shape_of_space(space_).size() > 1; }

  void write_as_attribute(hid_t owner) const {
    const Handle copy(H5Acreate2(owner, name_.c_str(), type_, space_, H5P_DEFAULT, H5P_DEFAULT), action_);
    check(H5Awrite(copy, type_, values_.data()), action_);
  }

  void write_as_dataset(hid_t group) const {
    std::string link = name_;
    std::ranges::replace(link, '/', '_');
    const Handle copy(H5Dcreate2(group, link.c_str(), type_, space_, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), action_);
    check(H5Dwrite(copy, type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, values_.data()), action_);
    check(H5Dflush(copy), action_);
  }

 private:
  std::string action_;
  std::string name_;
  Handle type_;
  Handle space_;
  std::vector<std::byte> values_;
};

/// Whether the dataset lies in a netCDF or NeXus file.
bool has_conventions(hid_t file, const std::string& dataset) {
  constexpr std::array kSigns{"_NCProperties", "Conventions", "NeXus_version", "NX_class", "default"};
  const std::string group = '/' + dataset.substr(0, dataset.rfind('/') + 1);
  return std::ranges::any_of(kSigns, [&](const char* sign) { return has_attribute(file, sign); }) ||
         H5Aexists_by_name(file, group.c_str(), "NX_class", H5P_DEFAULT) > 0;
}

class AttributeSorter {
 public:
  AttributeSorter(bool is_conventional, Likeness likeness, const Writer& writer)
      : writer_(writer), likeness_(likeness), has_conventions_(is_conventional) {
    // A MAT file's variables have no index of attributes, and `load` shows none.
    if (writer.is_matlab()) likeness_ = std::min(likeness, Likeness::same_quantity);
  }

  /// Each attribute of `from` goes to `to`, or else to the group `record`, if one is named.
  void sort(hid_t from, hid_t to, const std::string& record) {
    std::vector<std::string> names;
    if (!list_attributes(from, names)) failed_.emplace_back("some that are damaged");
    std::vector<std::string> copied;
    Handle apart;
    for (const std::string& name : names) {
      if (is_among(kBookkeeping, name) || (has_conventions_ && name == kNexusFileName)) continue;
      try {
        const AttributeCopy copy(from, name);
        if (copy.is_reference()) continue;
        const bool stays = holds(name) && !copy.has_several_axes();
        if (!stays && record.empty()) continue;
        if (!stays && apart < 0) apart = require_group(record);
        if (stays) copied.push_back(as_line(portable_name(name)));
        copy.has_several_axes() ? copy.write_as_dataset(apart) : copy.write_as_attribute(stays ? to : apart);
      } catch (const InputError&) {
        failed_.push_back(name);
      }
    }
    if (!copied.empty()) write_string(to, kCopiedAttribute, join(copied, "\n"), writer_.action());
  }

  /// An input that is a result has a record of its own input, which goes inside the new one.
  void carry_record(hid_t input, const std::string& record) {
    if (H5Lexists(input, record.c_str(), H5P_DEFAULT) <= 0 || !has_attribute(input, kFormatAttribute)) return;
    if (H5Ocopy(input, record.c_str(), require_group(record), "input", H5P_DEFAULT, H5P_DEFAULT) < 0)
      failed_.push_back("those in " + record);
  }

  [[nodiscard]] const std::vector<std::string>& failed() const { return failed_; }

 private:
  /// Nothing is known of most names, such as a sample rate's, so they hold only for the very same array.
  [[nodiscard]] bool holds(const std::string& name) const {
    if (is_among(kAboutPacking, name) || (has_conventions_ && is_among(kAboutStructure, name))) return false;
    return likeness_ == Likeness::same_array || is_among(kAboutOrigin, lower_case(name)) ||
           (likeness_ == Likeness::same_quantity && is_among(kAboutQuantity, name));
  }

  [[nodiscard]] Handle require_group(const std::string& name) const {
    const std::string& action = writer_.action();
    if (name != kRecordsGroup) std::ignore = require_group(name.substr(0, name.rfind('/')));
    if (check(H5Lexists(writer_.file(), name.c_str(), H5P_DEFAULT), action) > 0)
      return {H5Gopen2(writer_.file(), name.c_str(), H5P_DEFAULT), action};
    // In a MAT file too, the record has an index of attributes.
    check(H5Fset_libver_bounds(writer_.file(), H5F_LIBVER_V18, H5F_LIBVER_LATEST), action);
    return writer_.add_group(name);
  }

  const Writer& writer_;
  Likeness likeness_;
  bool has_conventions_;
  std::vector<std::string> failed_;
};

}  // namespace

std::optional<std::string> find_added_attribute(hid_t object) {
  std::vector<std::string> names;
  if (!list_attributes(object, names)) throw InputError("it has attributes that cannot be read");
  const std::string copied = read_string(object, kCopiedAttribute);
  const std::vector<std::string_view> lines = split(copied, '\n');
  std::set<std::string_view> written(lines.begin(), lines.end());
  const std::string role = read_string(object, kRoleAttribute);
  if (role == "axis" || role == "reading") written.insert("units");
  if (role == "axis") written.insert(kAboutCoordinates.begin(), kAboutCoordinates.end());
  for (const std::string& name : names) {
    if (!is_among(kBookkeeping, name) && !written.contains(as_line(name))) return name;
  }
  return std::nullopt;
}

bool may_be_read_differently(const Address& input) {
  const auto held = lock();
  const Handle file = open_file(input.file);
  const auto has = [&](const char* name) {
    return H5Aexists_by_name(file, input.dataset.c_str(), name, H5P_DEFAULT) > 0;
  };
  const Handle dataset(H5Oopen(file, input.dataset.c_str(), H5P_DEFAULT), "read " + input.describe());
  const auto is_in_nexus = [](const Metadata& link) { return link.has(MetadataPlace::group, "NX_class"); };
  return has_conventions(file, input.dataset) || has("valid_range") || has("valid_min") || has("valid_max") ||
         std::ranges::any_of(MetadataReader().of(dataset, file, input.dataset).aliases, is_in_nexus);
}

std::vector<std::string> copy_input_attributes(const Address& input, const std::vector<OutputArray>& outputs,
                                               const Writer& writer, const std::vector<Handle>& datasets) {
  const Handle file = open_file(input.file);
  const std::string action = "read " + input.file.string();
  const std::string record = text("{}/input", kRecordsGroup);
  const Handle dataset(H5Oopen(file, input.dataset.c_str(), H5P_DEFAULT), action);
  const bool is_conventional = has_conventions(file, input.dataset);
  AttributeSorter sorter(is_conventional, outputs.front().likeness, writer);
  sorter.carry_record(file, record);
  sorter.sort(Handle(H5Oopen(file, "/", H5P_DEFAULT), action), writer.file(), record + "/file");
  sorter.sort(dataset, datasets.front(), record);
  for (std::size_t i = 1; i < outputs.size(); ++i)
    AttributeSorter(is_conventional, outputs[i].likeness, writer).sort(dataset, datasets[i], {});
  return sorter.failed();
}

}  // namespace refocal::hdf5
