#pragma once

// These functions serve a program that calls Refocal and also uses CUDA itself.

#include <memory>

#include "engine/core/index.hpp"

namespace refocal::cuda {

/// When the result is destroyed, the calling thread gets back the context that it has now. If that is none, it has
/// none again, since the caller's runtime would adopt whichever GPU we used last.
[[nodiscard]] std::shared_ptr<void> keep_current_context();

/// The GPU on which the caller's memory lies. Throws InputError if it is not a GPU's.
int gpu_holding(const void* memory);

/// Waits for all that the caller has started on the current GPU, since our streams do not.
void wait_for_caller();
/// The same for this GPU, which becomes the current one.
void wait_for_caller(int gpu);

/// Waits for the work on one of the caller's streams, a CUstream of the current GPU, and for no other.
void wait_for_callers_stream(void* stream);

void copy_to_host(const void* from, void* to, Index bytes);

}  // namespace refocal::cuda
