#pragma once

// HDF5 writes only a result's layout. The data goes round HDF5 and its lock, to the offsets that these return.

#include "engine/core/axis.hpp"
#include "io/address.hpp"

namespace refocal::hdf5 {

/// The dataset is /data unless one is named.
inline Address as_result(const Address& address) {
  return {address.file, address.dataset.empty() ? "/data" : address.dataset};
}

/// Makes the file `path`, which is to become `address`. `run` tells what made it, and may be empty.
Index lay_out(const std::filesystem::path& path, const Address& address, const ArraySpec& spec,
              const std::string& run = {});

/// Adds the known axes as dimension scales, and the readings. `axes` is empty, or has one for each of the result's.
Shape add_companions(const std::filesystem::path& path, const Address& address, const std::vector<Axis>& axes,
                     const std::vector<Reading>& readings);

/// Empty if the file has none, or is not HDF5.
std::string read_run(const std::filesystem::path& path);

/// The guard for an OutputTarget.
void refuse_foreign_datasets(const std::filesystem::path& file);

}  // namespace refocal::hdf5
