#include "io/formats/hdf5/matlab_values.hpp"

#include "engine/core/text.hpp"
#include "io/conventions/matlab.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/backing.hpp"
#include "io/formats/hdf5/links.hpp"
#include "io/formats/hdf5/metadata.hpp"
#include "io/formats/hdf5/values.hpp"
#include "io/formats/matlab/elements.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kFollow = "read its elements";
constexpr const char* kClassMark = "MATLAB_class";

bool holds_references(hid_t object) {
  return H5Iget_type(object) == H5I_DATASET && H5Tget_class(Handle(H5Dget_type(object), kFollow)) == H5T_REFERENCE;
}

Shape shape_of_references(hid_t dataset) { return shape_of_space(Handle(H5Dget_space(dataset), kFollow)); }

/// MATLAB's order of elements is the dataset's, as its size is the shape reversed.
Handle follow_reference(hid_t dataset, Index element) {
  const Shape shape = shape_of_references(dataset);
  if (element >= element_count(shape)) throw InputError("it is damaged: its fields differ in length");
  const Shape position = position_of(element, shape);
  const std::vector<hsize_t> point(position.begin(), position.end());
  const Handle space(H5Dget_space(dataset), kFollow);
  if (!point.empty()) check(H5Sselect_elements(space, H5S_SELECT_SET, 1, point.data()), kFollow);
  hobj_ref_t reference = 0;
  check(H5Dread(dataset, H5T_STD_REF_OBJ, make_space({1}), space, H5P_DEFAULT, &reference), kFollow);
  return {H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, &reference), kFollow};
}

class StoredMatlabValue final : public MatlabValue {
 public:
  StoredMatlabValue(Handle file, Handle object, Address address)
      : file_(std::move(file)), object_(std::move(object)), address_(std::move(address)) {
    const bool is_group = H5Iget_type(object_) == H5I_GROUP;
    const std::string name = read_string(object_, kClassMark);
    if (name == "cell") {
      header_ = {Kind::cell, holds_references(object_) ? element_count(shape_of_references(object_)) : 0};
    } else if (name == "struct" && is_group) {
      read_fields();
    } else if (name == "canonical empty") {
      header_.remark = "nothing";
    } else if (const auto other = matlab_other(attributes_of(object_), MetadataPlace::dataset); other || is_group) {
      header_.remark = other.value_or("a group");
    } else {
      header_.kind = Kind::numbers;
    }
  }

  [[nodiscard]] const Header& header() const override { return header_; }

  [[nodiscard]] std::shared_ptr<const MatlabValue> child(Index element, Index field) const override {
    const auto held = lock();
    Handle found = header_.kind == Kind::cell ? share(object_) : open_field(field);
    if (header_.kind == Kind::cell || is_column(found)) found = follow_reference(found, element);
    return std::make_shared<StoredMatlabValue>(share(file_), std::move(found), address_);
  }

  [[nodiscard]] std::unique_ptr<Source> open() const override {
    const auto held = lock();
    check_storage(object_);
    return open_values(file_, object_, attributes_of(object_), address_).source;
  }

 private:
  /// Whether it is one field of all the structs of an array.
  static bool is_column(hid_t field) { return holds_references(field) && !has_attribute(field, kClassMark); }

  [[nodiscard]] Handle open_field(Index field) const {
    return {H5Oopen(object_, header_.fields.at(field).c_str(), H5P_DEFAULT), kFollow};
  }

  void read_fields() {
    header_ = {Kind::structs, 1};
    header_.fields = names_in_group(object_);
    if (header_.fields.empty()) return;
    if (const Handle first = open_field(0); is_column(first)) header_.count = element_count(shape_of_references(first));
  }

  Handle file_;
  Handle object_;
  Address address_;
  Header header_;
};

}  // namespace

bool names_matlab_elements(hid_t file, const std::string& dataset) {
  const Handle variable = try_open(file, matlab_variable_of(dataset));
  const std::string name = variable < 0 ? "" : read_string(variable, kClassMark);
  if (name != "struct") return name == "cell";
  const Handle named = try_open(file, dataset);
  return named < 0 || holds_references(named);
}

std::unique_ptr<Source> open_matlab_elements(hid_t file, const Address& address) {
  return open_matlab_element(
      std::make_shared<StoredMatlabValue>(share(file), try_open(file, matlab_variable_of(address.dataset)), address),
      address);
}

}  // namespace refocal::hdf5
