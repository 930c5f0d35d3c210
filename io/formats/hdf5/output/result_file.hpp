#pragma once

#include "io/output/content.hpp"
#include "io/output/dense_sink.hpp"
#include "io/output/pending_file.hpp"

namespace refocal::hdf5 {

/// A new file with one dense array, for a writer that cannot resume.
class ResultFile {
 public:
  struct Content {
    ArraySpec spec;
    std::vector<Axis> axes;
    std::vector<Reading> readings;
  };

  /// The dataset is /data unless one is named. Throws InputError if the file may not be written.
  ResultFile(const Address& address, const Content& content, const OutputRules& rules);

  [[nodiscard]] Sink& sink() { return sink_; }

  /// Gives the file its name. Without this, it is removed.
  void commit();

 private:
  PendingFile pending_;
  Index data_offset_;
  std::shared_ptr<platform::File> file_;
  DenseSink sink_;
};

}  // namespace refocal::hdf5
