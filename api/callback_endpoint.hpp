#pragma once

#include <memory>

#include "engine/runtime/endpoint.hpp"
#include "refocal/refocal.h"

namespace refocal::api {

struct Callback {
  refocal_transfer transfer = nullptr;
  void* user = nullptr;
  refocal_order order = REFOCAL_ROW_MAJOR;
};

std::unique_ptr<Source> make_callback_source(ArraySpec spec, Callback callback);
std::unique_ptr<Sink> make_callback_sink(ArraySpec spec, Callback callback);

}  // namespace refocal::api
