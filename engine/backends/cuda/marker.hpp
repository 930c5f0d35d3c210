#pragma once

#include "engine/core/interface.hpp"

namespace refocal::cuda {

/// Names what this thread does meanwhile, as an NVTX range. It costs next to nothing unless a profiler listens.
class Marker final : public Interface {
 public:
  explicit Marker(const char* name) { push(name); }
  ~Marker() override { pop(); }

 private:
  static void push(const char* name);
  static void pop();
};

}  // namespace refocal::cuda
