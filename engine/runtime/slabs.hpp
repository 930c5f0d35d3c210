#pragma once

// Goes through an array on the host in bounded memory, for work that is too light to be worth a device.

#include <functional>
#include <span>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// Calls `visit` with small parts of `region` that cover it in storage order.
void for_each_slab(const Region& region, const std::function<void(const Region&)>& visit);

/// Hands all of a source's bytes to `take`, in storage order and a slab at a time.
void read_in_slabs(Source& source, const std::function<void(std::span<const std::byte>)>& take);

/// Writes all of a sink's bytes as `fill` gives them, in storage order and a slab at a time.
void write_in_slabs(Sink& sink, const std::function<void(std::span<std::byte>)>& fill);

}  // namespace refocal
