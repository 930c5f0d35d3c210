#pragma once

// HDF5 has one lock. These sources use it only to find the data, and read and decode on all threads.

#include <bit>

#include "engine/runtime/endpoint.hpp"
#include "io/formats/hdf5/types.hpp"

namespace refocal::hdf5 {

/// Where the values of a dataset lie in its file.
struct DenseValues {
  Index offset = 0;
  std::endian order = std::endian::native;
};

/// Nothing unless they lie in one piece, and are such elements but for their byte order.
std::optional<DenseValues> find_dense_values(hid_t dataset, const Element& element);

/// Of the same array as `plain`, which reads the dataset through HDF5 and is returned where there is no faster way.
/// `name` is for messages.
std::unique_ptr<Source> bypass_hdf5(std::unique_ptr<Source> plain, Handle dataset, const Element& element,
                                    const std::string& name);

}  // namespace refocal::hdf5
