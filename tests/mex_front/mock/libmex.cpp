// A mock of what a MEX function can ask of MATLAB.

#include <array>
#include <cstdarg>
#include <cstdio>

#include "mock.hpp"

using refocal::mock::state;

int mexAtExit(void (*function)()) {
  state().at_exit = function;
  return 0;
}

void mexErrMsgIdAndTxt(const char* identifier, const char*, ...) { throw refocal::mock::Raised{identifier}; }

mxArray* mexEvalStringWithTrap(const char*) {
  if (state().evaluate) state().evaluate();
  return nullptr;
}

int mexPrintf(const char* format, ...) {
  std::array<char, 256> line{};
  std::va_list values;
  va_start(values, format);
  const int count = std::vsnprintf(line.data(), line.size(), format, values);
  va_end(values);
  state().printed += line.data();
  return count;
}
