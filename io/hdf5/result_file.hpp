#pragma once

#include "engine/core/axis.hpp"
#include "engine/runtime/file_endpoint.hpp"
#include "io/address.hpp"
#include "io/pending_file.hpp"

namespace refocal::hdf5 {

/// A new file with one array, for a writer that cannot resume.
class ResultFile {
 public:
  /// The dataset is /data unless one is named. Throws InputError if the file may not be written.
  ResultFile(const Address& address, const ArraySpec& spec, const OutputRules& rules);

  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] const std::filesystem::path& target() const { return pending_.target(); }
  [[nodiscard]] Sink& sink() { return sink_; }

  /// Gives the file its name. Without this, it is removed. First it adds the known axes as dimension scales, and the
  /// readings, beside the result. `axes` is empty, or has one for each of the result's.
  void commit(const std::vector<Axis>& axes = {}, const std::vector<Reading>& readings = {});

 private:
  Address address_;
  PendingFile pending_;
  Index data_offset_;
  std::shared_ptr<platform::File> file_;
  FileSink sink_;
};

}  // namespace refocal::hdf5
