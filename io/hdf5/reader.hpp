#pragma once

#include <memory>

#include "engine/core/axis.hpp"
#include "engine/runtime/endpoint.hpp"
#include "io/address.hpp"

namespace refocal::hdf5 {

/// Opens the dataset named, or else the file's one obvious array. Throws InputError.
/// Adds to `files` all that it draws on: through links, and as virtual or external storage.
std::unique_ptr<Source> open_source(const Address& address, std::vector<std::filesystem::path>* files = nullptr);

/// One for each axis of the dataset that open_source opens, from its dimension scales. An axis without a usable scale
/// is unknown: this throws only if the dataset cannot be opened.
std::vector<Axis> read_axes(const Address& address);

}  // namespace refocal::hdf5
