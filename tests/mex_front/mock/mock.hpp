#pragma once

// What the mock of MATLAB's libraries shares with the program that loads the gateway into it.

#include <mex.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

struct mxArray {
  mxClassID type = mxDOUBLE_CLASS;
  std::vector<mwSize> shape;
  bool is_complex = false;
  bool is_sparse = false;
  bool is_on_gpu = false;
  std::vector<std::byte> bytes;
  /// The elements of a cell, or the fields of a struct.
  std::vector<std::unique_ptr<mxArray>> children;
  std::vector<std::string> field_names;
};

namespace refocal::mock {

/// What mexErrMsgIdAndTxt throws.
struct Raised {
  std::string identifier;
};

struct State {
  void (*at_exit)() = nullptr;
  std::string printed;
  /// Is run in the place of MATLAB code.
  std::function<void()> evaluate;
  bool interrupt_pending = false;
  bool interrupt_enabled = true;
  int open_gpu_arrays = 0;
  int gpu_calls = 0;
};

State& state();

}  // namespace refocal::mock
