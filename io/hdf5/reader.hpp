#pragma once

#include <memory>

#include "engine/runtime/endpoint.hpp"
#include "io/address.hpp"

namespace refocal::hdf5 {

/// Opens the dataset named, or else the file's one obvious array. Throws InputError.
/// Adds to `files` all that it draws on: through links, and as virtual or external storage.
std::unique_ptr<Source> open_source(const Address& address, std::vector<std::filesystem::path>* files = nullptr);

}  // namespace refocal::hdf5
