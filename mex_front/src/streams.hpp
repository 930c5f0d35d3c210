#pragma once

// The streams that refocal.Stream objects stand for. They last between calls, and are known by a number.

#include "arrays.hpp"

namespace refocal::mex {

struct OpenStream {
  double number;
  Stream stream;
  /// Whether its results are gpuArrays.
  bool is_on_gpu;
  std::unique_ptr<OpenStream> earlier;
};

double keep_stream(Stream stream, bool is_on_gpu);
/// Throws Error if it has been freed.
OpenStream& find_stream(double number);
void free_stream(double number);
void free_all_streams();

/// Waits this long at most. Gives a cell with what is ready of each output and reading, and the state's name.
mxArray* pull_ready(OpenStream& open, double seconds, GpuArrays& gpu_arrays, std::string& state);

}  // namespace refocal::mex
