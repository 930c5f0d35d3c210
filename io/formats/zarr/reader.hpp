#pragma once

// Arrays in folders of Zarr 2 and 3.

#include "io/common/input_array.hpp"
#include "io/common/stream_state.hpp"

namespace refocal::zarr {

/// Opens the array named. A group stands for the finest level of its image, or else for its one obvious array. Throws
/// InputError.
Input open_input(const Address& address);

/// The arrays at or below the address. Throws InputError.
Catalogue list_arrays(const Address& address);

/// That of the array which an open input's address names, if a stream wrote it. Throws InputError.
std::optional<StreamState> read_stream_state(const Address& address);

}  // namespace refocal::zarr
