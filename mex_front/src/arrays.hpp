#pragma once

// Converts between the host's arrays and the library's.

#include "gpu_arrays.hpp"

namespace refocal::mex {

/// An argument is of a class that Refocal does not take.
struct ClassError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// In each of these, `role` is what a message calls the value.
std::string read_text(const mxArray* value, const std::string& role);
bool read_flag(const mxArray* value, const std::string& role);
refocal_array view_array(const mxArray* value, const std::string& role, GpuArrays& gpu_arrays);

mxArray* create_text(const char* utf8);

/// Whether `name` is the lower-case `word`, in any case.
bool is_word(const std::string& name, const std::string& word);

/// Allocates an array of this type and shape, and points `array` at it.
mxArray* create_array(refocal_array& array);

/// For an array that the host cannot hold, create_array gives a cell with the real and the imaginary part.
bool host_can_hold(const refocal_array& array);

/// Describes all of an array but where its data lies.
refocal_array describe(mxClassID type, bool is_complex, mwSize rank, const mwSize* shape, const std::string& role);

/// An array's class and size as the host's functions take them. The bits of float16 go into uint16.
struct HostLayout {
  explicit HostLayout(const refocal_array& array);

  mxClassID type;
  mxComplexity complexity;
  mwSize rank = 2;
  mwSize shape[REFOCAL_MOST_AXES] = {1, 1};
};

/// What this gateway was compiled for.
std::string describe_build();

}  // namespace refocal::mex
