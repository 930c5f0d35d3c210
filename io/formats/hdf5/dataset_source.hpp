#pragma once

#include "engine/runtime/endpoint.hpp"
#include "io/common/address.hpp"
#include "io/formats/hdf5/backing.hpp"
#include "io/formats/hdf5/types.hpp"

namespace refocal::hdf5 {

/// The number that stands for what was never written. The element must not be an array.
std::vector<std::byte> fill_value_of(hid_t dataset, const Element& element);

/// Of the stored numbers. Threads may read it at once.
std::unique_ptr<Source> make_dataset_source(hid_t file, hid_t dataset, const Element& element, const Backing& backing,
                                            const Address& address);

}  // namespace refocal::hdf5
