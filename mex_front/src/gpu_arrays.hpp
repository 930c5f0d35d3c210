#pragma once

#include <mex.h>
#include <refocal/refocal.hpp>

namespace refocal::mex {

/// Holds the gpuArrays of one call open. Without REFOCAL_GPU_ARRAYS, it only refuses them.
class GpuArrays {
 public:
  static bool are_built();
  static bool is_one(const mxArray* value);

  refocal_array view(const mxArray* value, const std::string& role);

  /// Allocates a gpuArray of this type and shape, and points `array` at it.
  mxArray* create(refocal_array& array);

  bool any() const { return held_ != nullptr; }

 private:
  struct Held {
    std::unique_ptr<const void, void (*)(const void*)> array;
    std::unique_ptr<Held> earlier;
  };

  void hold(const void* array);

  std::unique_ptr<Held> held_;
};

}  // namespace refocal::mex
