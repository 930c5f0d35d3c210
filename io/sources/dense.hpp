#pragma once

#include <bit>
#include <memory>

#include "engine/platform/file.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// An array that lies in a file from `offset` bytes on. Throws InputError if the file is too short for it.
std::unique_ptr<Source> make_dense_source(ArraySpec spec, std::shared_ptr<const platform::File> file, Index offset,
                                          std::endian order);

/// Reverses the bytes of each real number, or of each part of a complex one, if `order` is not this machine's.
void to_native(std::endian order, Scalar scalar, std::byte* data, Index bytes);

}  // namespace refocal
