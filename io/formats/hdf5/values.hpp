#pragma once

#include "engine/runtime/endpoint.hpp"
#include "io/common/address.hpp"
#include "io/conventions/metadata.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// A further owner of the identifier.
Handle share(hid_t id);

/// What the numbers of a dataset whose storage has been checked stand for. Throws InputError.
std::unique_ptr<Source> open_values(hid_t file, hid_t dataset, const Metadata& metadata, const Address& address);

}  // namespace refocal::hdf5
