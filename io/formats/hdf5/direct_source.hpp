#pragma once

// HDF5 has one lock. These sources use it only to find the data, and read and decode on all threads.

#include "engine/runtime/endpoint.hpp"
#include "io/formats/hdf5/types.hpp"

namespace refocal::hdf5 {

/// Of the same array as `plain`, which reads the dataset through HDF5 and is returned where there is no faster way.
/// `name` is for messages.
std::unique_ptr<Source> bypass_hdf5(std::unique_ptr<Source> plain, Handle dataset, const Element& element,
                                    const std::string& name);

}  // namespace refocal::hdf5
