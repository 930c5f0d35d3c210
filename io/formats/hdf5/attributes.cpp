#include "io/formats/hdf5/attributes.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadAttribute = "read an attribute";

Index count_of(hid_t attribute) {
  return element_count(shape_of_space(Handle(H5Aget_space(attribute), kReadAttribute)));
}

std::vector<std::string> read_variable(hid_t attribute, hid_t type) {
  std::vector<char*> pointers(count_of(attribute));
  check(H5Aread(attribute, type, static_cast<void*>(pointers.data())), kReadAttribute);
  std::vector<std::string> strings;
  for (char* const pointer : pointers) {
    const std::unique_ptr<char, herr_t (*)(void*)> owned(pointer, H5free_memory);
    strings.emplace_back(owned ? owned.get() : "");
  }
  return strings;
}

std::vector<std::string> read_fixed(hid_t attribute, hid_t type) {
  const std::size_t size = H5Tget_size(type);
  std::string all(count_of(attribute) * size, '\0');
  check(H5Aread(attribute, type, all.data()), kReadAttribute);
  std::vector<std::string> strings;
  for (std::size_t first = 0; first < all.size(); first += size) {
    std::string& one = strings.emplace_back(all.substr(first, size).c_str());
    one.erase(one.find_last_not_of(' ') + 1);  // Fortran pads with spaces.
  }
  return strings;
}

}  // namespace

std::vector<std::string> read_strings(hid_t object, const char* name) {
  try {
    if (!has_attribute(object, name)) return {};
    const Handle attribute(H5Aopen(object, name, H5P_DEFAULT), kReadAttribute);
    const Handle type(H5Aget_type(attribute), kReadAttribute);
    if (check(H5Tget_class(type), kReadAttribute) != H5T_STRING) return {};
    return check(H5Tis_variable_str(type), kReadAttribute) > 0 ? read_variable(attribute, type)
                                                               : read_fixed(attribute, type);
  } catch (const InputError&) {
    return {};
  }
}

std::string read_string(hid_t object, const char* name) {
  const std::vector<std::string> strings = read_strings(object, name);
  return strings.size() == 1 ? strings.front() : std::string();
}

bool has_attribute(hid_t object, const char* name) { return check(H5Aexists(object, name), kReadAttribute) > 0; }

std::vector<double> read_numbers(hid_t object, const char* name) {
  try {
    if (!has_attribute(object, name)) return {};
    const Handle attribute(H5Aopen(object, name, H5P_DEFAULT), kReadAttribute);
    std::vector<double> numbers(count_of(attribute));
    if (!numbers.empty()) check(H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.data()), kReadAttribute);
    return numbers;
  } catch (const InputError&) {
    return {};
  }
}

std::optional<double> read_number(hid_t object, const char* name) {
  const std::vector<double> numbers = read_numbers(object, name);
  return numbers.size() == 1 ? std::optional(numbers[0]) : std::nullopt;
}

void write_attribute(hid_t object, const char* name, hid_t type, const void* value, const std::string& action) {
  const Handle attribute(H5Acreate2(object, name, type, make_space({}), H5P_DEFAULT, H5P_DEFAULT), action);
  check<RunError>(H5Awrite(attribute, type, value), action);
}

void write_string(hid_t object, const char* name, const std::string& value, const std::string& action) {
  const Handle type(H5Tcopy(H5T_C_S1), action);
  check(H5Tset_size(type, H5T_VARIABLE), action);
  check(H5Tset_cset(type, H5T_CSET_UTF8), action);
  const char* const pointer = value.c_str();
  write_attribute(object, name, type, static_cast<const void*>(&pointer), action);
}

}  // namespace refocal::hdf5
