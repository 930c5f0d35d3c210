#pragma once

#include "io/common/address.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// Whether a result there is to be a MAT file.
bool is_for_matlab(const Address& address);

/// In a stream's result, each dataset that has no length along an axis can grow along it.
enum class Growth : std::uint8_t { none, endless };

/// The address of an object's header.
Index address_of(hid_t object);

/// Adds datasets to a file of ours, and marks them as such. In a MAT file those at the top are variables. Hold the lock
/// meanwhile.
class Writer {
 public:
  /// The file at `path` is to become `address`.
  static Writer create(const std::filesystem::path& path, const Address& address, Growth growth = Growth::none);
  static Writer reopen(const std::filesystem::path& path, const Address& address);

  [[nodiscard]] hid_t file() const { return file_; }
  [[nodiscard]] const std::string& action() const { return action_; }
  [[nodiscard]] bool is_matlab() const { return is_matlab_; }
  [[nodiscard]] bool grows() const { return grows_; }

  [[nodiscard]] Handle add_group(const std::string& name) const;
  [[nodiscard]] Handle add_dataset(const std::string& name, const ArraySpec& spec, hid_t creation) const;
  /// Adds a dataset and writes its values.
  [[nodiscard]] Handle add_array(const std::string& name, const ArraySpec& spec, const void* values) const;
  /// Gives a dataset a second name.
  void add_link(hid_t dataset, const std::string& name) const;

  /// The properties of a dataset whose values are to be written round HDF5, and where they then lie. For a
  /// dataset that grows, that is the address of its header.
  [[nodiscard]] Handle dense_creation() const;
  [[nodiscard]] Index offset_of(hid_t dataset) const;

  /// The shape with axes of length 1 in front, as far as MATLAB needs them.
  [[nodiscard]] Shape stored_shape(Shape shape) const;

  /// No other handle in the file may be open. This reports a full disk, which a destructor cannot.
  void close();

 private:
  explicit Writer(const Address& address);

  [[nodiscard]] Handle add_growing_dataset(const std::string& name, const ArraySpec& spec, std::size_t axis,
                                           hid_t creation) const;
  /// netCDF passes over a dataset of complex numbers unless their type has a name in the file.
  void declare_type(DType dtype) const;
  [[nodiscard]] Handle stored_type(DType dtype) const;
  [[nodiscard]] Handle link_properties() const;
  void mark(hid_t object) const;
  void write_fixed_string(hid_t object, const char* name, std::string_view value, std::size_t size) const;

  std::string action_;
  bool is_matlab_;
  bool grows_ = false;
  Handle file_;
};

}  // namespace refocal::hdf5
