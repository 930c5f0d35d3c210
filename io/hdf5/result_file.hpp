#pragma once

#include "engine/runtime/file_endpoint.hpp"
#include "io/address.hpp"
#include "io/pending_file.hpp"

namespace refocal::hdf5 {

/// A new file with one dataset. HDF5 writes only its layout; the data goes round HDF5 and its lock.
class ResultFile {
 public:
  /// The dataset is /data unless one is named. Throws InputError if the file may not be written.
  ResultFile(const Address& address, const ArraySpec& spec, const OutputRules& rules);

  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] const std::filesystem::path& target() const { return pending_.target(); }
  [[nodiscard]] Sink& sink() { return sink_; }

  /// Gives the file its name. Without this, it is removed.
  void commit();

 private:
  Address address_;
  PendingFile pending_;
  Index data_offset_;
  std::shared_ptr<platform::File> file_;
  FileSink sink_;
};

}  // namespace refocal::hdf5
