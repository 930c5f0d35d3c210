#pragma once

#include "engine/core/interface.hpp"

namespace refocal::cuda {

/// An NVTX range that lasts as long as the object. It costs next to nothing unless a profiler is attached.
class Marker final : public Interface {
 public:
  explicit Marker(const char* name) { push(name); }
  ~Marker() override { pop(); }

 private:
  static void push(const char* name);
  static void pop();
};

}  // namespace refocal::cuda
