#pragma once

#include "engine/runtime/endpoint.hpp"
#include "io/common/address.hpp"
#include "io/formats/hdf5/types.hpp"

namespace refocal::hdf5 {

/// For a dataset that has been checked.
std::unique_ptr<Source> make_dataset_source(const Shape& shape, Element element, Handle file, Handle dataset,
                                            const Address& address);

}  // namespace refocal::hdf5
