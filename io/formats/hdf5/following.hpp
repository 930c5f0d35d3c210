#pragma once

// Reading a file while another program writes it.

#include "engine/core/axis.hpp"
#include "io/common/address.hpp"
#include "io/common/survey.hpp"

namespace refocal::hdf5 {

/// While this lasts, a file or all files below a folder are read without a lock, on which their writer would fail, and
/// past the end that they state. There is one at a time.
class Following final : public Interface {
 public:
  explicit Following(const std::filesystem::path& place);
  ~Following() override;

  /// Hold the lock meanwhile.
  static bool covers(const std::filesystem::path& file);
};

/// Whether the file is marked as open for writing, as it also is when its writer has died.
bool has_writer(const std::filesystem::path& file);

/// The address names the dataset, of which `known` frames have their storage. Throws InputError.
Survey survey(const Address& address, Index known);

/// The dataset's first axis, with as many coordinates as its scale has by now. Throws InputError.
Axis first_axis_so_far(const Address& address);

/// Reads frames from a source of that dataset, and makes sure that the writer has not moved them meanwhile. With
/// `is_abandoned`, a writer's mark on the file is taken for that of a dead one. Throws if it is worth another try.
void read_beside_writer(const Address& address, Interval frames, bool is_abandoned, const std::function<void()>& read);

}  // namespace refocal::hdf5
