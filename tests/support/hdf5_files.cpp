#include "tests/support/hdf5_files.hpp"

#include "io/formats/hdf5/types.hpp"
#include "io/input.hpp"

namespace refocal::test {

hdf5::Handle own(hid_t id) { return {id, "set up a test"}; }

hdf5::Handle open_to_write(const std::filesystem::path& file) {
  const auto held = hdf5::lock();
  return own(exists(file) ? H5Fopen(file.string().c_str(), H5F_ACC_RDWR, H5P_DEFAULT)
                          : H5Fcreate(file.string().c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
}

void add_dataset(const std::filesystem::path& file, const std::string& name, hid_t type, const Shape& shape,
                 const void* data, hid_t creation) {
  const hdf5::Handle dataset = own(
      H5Dcreate2(open_to_write(file), name.c_str(), type, hdf5::make_space(shape), H5P_DEFAULT, creation, H5P_DEFAULT));
  if (data != nullptr) hdf5::check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data), "write a test's data");
}

void add_array(const std::filesystem::path& file, const std::string& name, const Array& array, hid_t creation) {
  const auto held = hdf5::lock();
  add_dataset(file, name, hdf5::make_type(array.spec.dtype), array.spec.shape, array.bytes().data(), creation);
}

void add_text(const std::filesystem::path& file, const std::string& name) {
  const auto held = hdf5::lock();
  add_dataset(file, name, H5T_C_S1, {2}, "hi");
}

Array read_array(const std::filesystem::path& file, const std::string& name) {
  return Array::read(*open_input({file, name}).source);
}

}  // namespace refocal::test
