#include "io/formats/hdf5/output/writer.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "io/conventions/matlab_class.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/output/names.hpp"
#include "io/formats/hdf5/types.hpp"
#include "io/output/growing_files.hpp"

namespace refocal::hdf5 {
namespace {

/// Writes that cover whole pages spare the system from reading the rest of them.
constexpr hsize_t kAlignment = 4096;
constexpr hsize_t kMatlabUserBlock = 512;

void write_matlab_header(const std::filesystem::path& path, const std::string& name) {
  using namespace std::string_view_literals;
  std::string header = text("{:116}", "MATLAB 7.3 MAT-file, Platform: Refocal " REFOCAL_VERSION ", HDF5 schema 1.00 .");
  header.append(8, '\0').append("\0\2IM"sv);
  platform::File file(path, name);
  file.write(0, reinterpret_cast<const std::byte*>(header.data()), std::ssize(header));
  file.close();
}

}  // namespace

bool is_for_matlab(const Address& address) { return lower_case(address.file.extension().string()) == ".mat"; }

Index address_of(hid_t object) {
  hobj_ref_t reference = 0;
  check(H5Rcreate(&reference, object, ".", H5R_OBJECT, -1), "find an object");
  return static_cast<Index>(reference);
}

Writer::Writer(const Address& address) : action_("write " + address.describe()), is_matlab_(is_for_matlab(address)) {}

Writer Writer::create(const std::filesystem::path& path, const Address& address, Growth growth) {
  Writer writer(address);
  writer.grows_ = growth == Growth::endless;
  const std::string& action = writer.action_;
  const Handle creation(H5Pcreate(H5P_FILE_CREATE), action);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), action);
  // MATLAB refuses the newer superblocks, which HDF5 2 would choose. The format of 1.8 has an index of attributes.
  // A stream changes its file in place, for which that must have no checksums.
  const bool is_earliest = writer.is_matlab_ || writer.grows_;
  check(H5Pset_libver_bounds(access, is_earliest ? H5F_LIBVER_EARLIEST : H5F_LIBVER_V18, H5F_LIBVER_LATEST), action);
  // netCDF reads a group in this order if it has one, and must meet a type before the datasets that have it.
  if (!writer.is_matlab_)
    check(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED), action);
  check(writer.is_matlab_ ? H5Pset_userblock(creation, kMatlabUserBlock)
                          : H5Pset_alignment(access, kAlignment, kAlignment),
        action);
  writer.file_ = {check<RunError>(H5Fcreate(path.string().c_str(), H5F_ACC_TRUNC, creation, access), action), action};
  platform::allow_gaps(path);
  if (writer.is_matlab_) write_matlab_header(path, address.file.string());
  writer.mark(writer.file_);
  write_attribute(writer.file_, kFormatAttribute, H5T_NATIVE_INT, &kResultFormat, action);
  if (!writer.grows_) return writer;
  const std::int64_t zero = 0;
  for (const char* const name : {kTakenAttribute, kDroppedAttribute, kClosedAttribute})
    write_attribute(writer.file_, name, H5T_NATIVE_INT64, &zero, action);
  return writer;
}

Writer Writer::reopen(const std::filesystem::path& path, const Address& address) {
  Writer writer(address);
  writer.file_ = {check<RunError>(H5Fopen(path.string().c_str(), H5F_ACC_RDWR, H5P_DEFAULT), writer.action_), {}};
  return writer;
}

Handle Writer::add_group(const std::string& name) const {
  Handle group(H5Gcreate2(file_, name.c_str(), link_properties(), H5P_DEFAULT, H5P_DEFAULT), action_);
  mark(group);
  return group;
}

void Writer::declare_type(DType dtype) const {
  if (is_matlab_ || !dtype.complex) return;
  const std::string name = type_name(dtype);
  if (check(H5Lexists(file_, name.c_str(), H5P_DEFAULT), action_) > 0) return;
  const Handle type = stored_type(dtype);
  check<RunError>(H5Tcommit2(file_, name.c_str(), type, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), action_);
  mark(type);
}

Handle Writer::add_growing_dataset(const std::string& name, const ArraySpec& spec, std::size_t axis,
                                   hid_t creation) const {
  const Handle chunked(creation == H5P_DEFAULT ? H5Pcreate(H5P_DATASET_CREATE) : H5Pcopy(creation), action_);
  const int rank = static_cast<int>(spec.rank());
  if (check(H5Pget_layout(chunked), action_) != H5D_CHUNKED) {
    const Shape chunk = growing_chunk(spec);
    check(H5Pset_chunk(chunked, rank, std::vector<hsize_t>(chunk.begin(), chunk.end()).data()), action_);
  }
  const std::vector<hsize_t> extents(spec.shape.begin(), spec.shape.end());
  std::vector<hsize_t> limits = extents;
  limits[axis] = H5S_UNLIMITED;
  const Handle space(H5Screate_simple(rank, extents.data(), limits.data()), action_);
  Handle dataset(
      H5Dcreate2(file_, name.c_str(), stored_type(spec.dtype), space, link_properties(), chunked, H5P_DEFAULT),
      action_);
  mark(dataset);
  return dataset;
}

Handle Writer::add_dataset(const std::string& name, const ArraySpec& spec, hid_t creation) const {
  declare_type(spec.dtype);
  if (const std::optional<std::size_t> axis = growing_axis(spec.shape); axis && grows_)
    return add_growing_dataset(name, spec, *axis, creation);
  const bool is_variable = is_matlab_ && name.rfind('/') == 0;
  const Shape shape = is_variable ? stored_shape(spec.shape) : spec.shape;
  // MATLAB stores an empty array as its size.
  const bool is_size = is_variable && spec.elements() == 0;
  const Shape size(shape.rbegin(), shape.rend());
  Handle dataset(H5Dcreate2(file_, name.c_str(), stored_type(is_size ? DType{Scalar::uint64} : spec.dtype),
                            make_space(is_size ? Shape{std::ssize(size)} : shape), link_properties(),
                            is_size ? H5P_DEFAULT : creation, H5P_DEFAULT),
                 action_);
  mark(dataset);
  const auto* const known =
      std::ranges::find(kMatlabClasses, spec.dtype.scalar, &std::pair<std::string_view, Scalar>::second);
  if (is_variable && known != kMatlabClasses.end())
    write_fixed_string(dataset, "MATLAB_class", known->first, known->first.size());
  if (is_size) {
    const std::uint8_t yes = 1;
    write_attribute(dataset, "MATLAB_empty", H5T_NATIVE_UINT8, &yes, action_);
    check<RunError>(H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, size.data()), action_);
  }
  return dataset;
}

Handle Writer::add_array(const std::string& name, const ArraySpec& spec, const void* values) const {
  Handle dataset = add_dataset(name, spec, H5P_DEFAULT);
  if (spec.elements() > 0)
    check<RunError>(H5Dwrite(dataset, stored_type(spec.dtype), H5S_ALL, H5S_ALL, H5P_DEFAULT, values), action_);
  // Otherwise the values are written when the handle closes, which cannot report a full disk.
  check<RunError>(H5Dflush(dataset), action_);
  return dataset;
}

void Writer::add_link(hid_t dataset, const std::string& name) const {
  check<RunError>(H5Olink(dataset, file_, name.c_str(), link_properties(), H5P_DEFAULT), action_);
}

Handle Writer::dense_creation() const {
  Handle creation(H5Pcreate(H5P_DATASET_CREATE), action_);
  check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY), action_);
  check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER), action_);
  return creation;
}

Index Writer::offset_of(hid_t dataset) const {
  if (grows_ && H5Dget_storage_size(dataset) == 0) return address_of(dataset);
  return H5Dget_storage_size(dataset) == 0 ? 0 : check<RunError>(static_cast<Index>(H5Dget_offset(dataset)), action_);
}

Shape Writer::stored_shape(Shape shape) const {
  if (is_matlab_ && shape.size() < 2) shape.insert(shape.begin(), 2 - shape.size(), 1);
  return shape;
}

void Writer::close() { check<RunError>(H5Fclose(file_.release()), action_); }

Handle Writer::stored_type(DType dtype) const {
  return is_matlab_ ? make_type(dtype, "real", "imag") : make_type(dtype, "r", "i");
}

Handle Writer::link_properties() const {
  Handle link(H5Pcreate(H5P_LINK_CREATE), action_);
  check(H5Pset_create_intermediate_group(link, 1), action_);
  if (!is_matlab_) check(H5Pset_char_encoding(link, H5T_CSET_UTF8), action_);
  return link;
}

void Writer::mark(hid_t object) const {
  write_fixed_string(object, kVersionAttribute, REFOCAL_VERSION, sizeof REFOCAL_VERSION);
}

void Writer::write_fixed_string(hid_t object, const char* name, std::string_view value, std::size_t size) const {
  const Handle type(H5Tcopy(H5T_C_S1), action_);
  check(H5Tset_size(type, size), action_);
  write_attribute(object, name, type, std::string(value).c_str(), action_);
}

}  // namespace refocal::hdf5
