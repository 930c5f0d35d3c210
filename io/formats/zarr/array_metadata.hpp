#pragma once

#include "io/formats/zarr/chunk_store.hpp"
#include "io/formats/zarr/node.hpp"

namespace refocal::zarr {

/// What an array holds if that is not numbers, such as "text". Otherwise it is empty.
std::string other_content(const Node& array);

/// Reads the metadata of an array in Zarr 2 or 3. Throws InputError.
ChunkStore describe_chunks(const Node& array);

}  // namespace refocal::zarr
