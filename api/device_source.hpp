#pragma once

#include <memory>

#include "engine/runtime/endpoint.hpp"

namespace refocal::api {

/// An array on a GPU, which a run uses where it lies. `owner`, if given, keeps the data alive.
std::unique_ptr<Source> make_device_source(ArraySpec spec, const void* data, std::shared_ptr<const void> owner = {});

}  // namespace refocal::api
