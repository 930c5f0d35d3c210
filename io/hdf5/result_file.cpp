#include "io/hdf5/result_file.hpp"

#include "engine/core/text.hpp"
#include "io/hdf5/listing.hpp"
#include "io/hdf5/types.hpp"

namespace refocal::hdf5 {
namespace {

/// Writes that cover whole pages spare the system from reading the rest of them.
constexpr hsize_t kAlignment = 4096;
/// Described in docs/command.md. Raise it for any change that a reader of earlier results would notice.
constexpr int kFormat = 1;

void refuse_foreign_datasets(const std::filesystem::path& file) {
  for (const DatasetInfo& dataset : list_datasets(file)) {
    if (!dataset.written_by_refocal) throw InputError(text("it holds {}, which Refocal did not write", dataset.name));
  }
}

void write_attribute(hid_t object, const char* name, hid_t type, const void* value, const std::string& action) {
  const Handle attribute(H5Acreate2(object, name, type, make_space({}), H5P_DEFAULT, H5P_DEFAULT), action);
  check<RunError>(H5Awrite(attribute, type, value), action);
}

void mark(hid_t object, const std::string& action) {
  const Handle type(H5Tcopy(H5T_C_S1), action);
  check(H5Tset_size(type, sizeof REFOCAL_VERSION), action);
  write_attribute(object, kVersionAttribute, type, REFOCAL_VERSION, action);
}

Index add_dataset(hid_t file, const std::string& name, const ArraySpec& spec, const std::string& action) {
  const Handle link(H5Pcreate(H5P_LINK_CREATE), action);
  check(H5Pset_create_intermediate_group(link, 1), action);
  check(H5Pset_char_encoding(link, H5T_CSET_UTF8), action);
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

/// Returns where the data is to lie in the file.
Index lay_out(const std::filesystem::path& path, const Address& address, const ArraySpec& spec) {
  const auto held = lock();
  const std::string action = "write " + address.describe();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), action);
  check(H5Pset_alignment(access, kAlignment, kAlignment), action);
  Handle file(check<RunError>(H5Fcreate(path.string().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), action), action);
  mark(file, action);
  write_attribute(file, "refocal_format", H5T_NATIVE_INT, &kFormat, action);
  const Index offset = add_dataset(file, address.dataset, spec, action);
  check<RunError>(H5Fclose(file.release()), action);
  return offset;
}

}  // namespace

ResultFile::ResultFile(const Address& address, const ArraySpec& spec, const OutputRules& rules)
    : address_{address.file, address.dataset.empty() ? "/data" : address.dataset},
      pending_(address.file, rules, refuse_foreign_datasets),
      data_offset_(lay_out(pending_.path(), address_, spec)),
      file_(std::make_shared<platform::File>(pending_.path(), address.file.string())),
      sink_(spec, file_, data_offset_) {}

void ResultFile::commit() {
  file_->close();
  pending_.commit();
}

}  // namespace refocal::hdf5
