#pragma once

#include <functional>

#include "engine/graph/step.hpp"

namespace refocal {

/// Makes one dense item of the result from one of the input. Several threads may call it at once.
using HostFunction = std::function<void(const std::byte* from, std::byte* to)>;

/// Makes a step that the host computes on either back end, for small work that only a host library does. The input's
/// first `batch` axes list its items, and each becomes an array such as `item`.
std::shared_ptr<const Step> make_host_step(std::string name, const ArraySpec& input, std::size_t batch,
                                           const ArraySpec& item, HostFunction function);

}  // namespace refocal
