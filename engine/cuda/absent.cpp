// Takes the place of this folder's other files in a build without nvcc.

#include "engine/core/error.hpp"
#include "engine/cuda/open.hpp"

namespace refocal::cuda {

std::unique_ptr<Device> open_device(int /*ordinal*/, Executor& /*executor*/) {
  throw RunError("this Refocal was built without CUDA");
}

}  // namespace refocal::cuda
