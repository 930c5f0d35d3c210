#pragma once

#include "io/output/files.hpp"

namespace refocal::hdf5 {

/// Where one output's values go during a run, so that a kill spoils none that were written.
class Values : public Interface {
 public:
  /// Makes any file that only this output uses.
  virtual void create() {}

  /// `own_files` are the result's file and then any parts, and `offset` is from the layout. Returns any further files
  /// that it has opened. Throws if one is missing or cut short.
  virtual OpenFiles open(const OpenFiles& own_files, Index offset) = 0;

  [[nodiscard]] virtual Sink& sink() = 0;

  /// Puts the values into `result`, if they have waited elsewhere. Every file is closed by then. `poll` may throw to
  /// stop it.
  virtual void finish(const std::filesystem::path& /*result*/, const std::function<void()>& /*poll*/) {}
};

/// The values go straight into the result's file.
std::unique_ptr<Values> make_dense_values(const ArraySpec& spec);

}  // namespace refocal::hdf5
