#pragma once

#include <cstdint>

#include "io/common/address.hpp"

namespace refocal {

enum class InputFormat : std::uint8_t { hdf5, mat4, mat5, npz, npy, tiff, png, bmp, jpeg, wav, raw, zarr };

/// By the file's content. Throws InputError, which says what else the file is if that is known.
InputFormat format_of(const Address& address);

/// What users call it.
const char* format_name(InputFormat format);

}  // namespace refocal
