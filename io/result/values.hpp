#pragma once

#include <memory>

#include "engine/platform/file.hpp"
#include "engine/runtime/endpoint.hpp"
#include "io/hdf5/result_layout.hpp"

namespace refocal {

/// Where a result's values go during a run, so that a kill spoils none that were written. The result's own file, which
/// has been laid out before, is never changed in its structure.
class Values : public Interface {
 public:
  using Files = std::vector<std::shared_ptr<platform::File>>;

  struct Places {
    Address address;
    /// The result's own file, while it is unfinished.
    std::filesystem::path file;
    /// A free name beside that.
    std::filesystem::path aside;
  };

  /// Makes any files of its own.
  virtual void create() {}

  /// Opens those of this run or an earlier one. `offset` is from the layout. Throws if one is missing or cut short.
  virtual void open(std::shared_ptr<platform::File> result, Index offset) = 0;

  [[nodiscard]] virtual Sink& sink() = 0;

  /// Those of its own, once open.
  [[nodiscard]] virtual Files files() const { return {}; }

  /// After all has been written and every file is closed. Returns the file that is to take the output's name. `poll`
  /// may throw to stop it, and it can then be called again.
  virtual std::filesystem::path finish(const std::function<void()>& poll) = 0;
};

std::unique_ptr<Values> make_values(const ArraySpec& spec, const hdf5::Storage& storage, Values::Places places);

}  // namespace refocal
