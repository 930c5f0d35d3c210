#pragma once

#include <stdexcept>

namespace refocal {

/// A wrong call, pipeline or input. The user can mend it, and nothing has been written.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A front whose arrays have any number of further axes of length 1, as MATLAB's have, adds one and tries again.
class TooFewAxes : public InputError {
 public:
  using InputError::InputError;
};

/// A user's kernel does not compile. Unlike any other, this message has several lines.
class CompilerError : public InputError {
 public:
  using InputError::InputError;
};

/// A failure of the machine while running: a disk, a GPU, an allocation.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The user stopped the run.
class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(const std::string& message = "interrupted") : std::runtime_error(message) {}
};

/// Throws std::logic_error, naming the invariant that does not hold.
[[noreturn]] void fail_check(const char* condition, const char* file, int line);

}  // namespace refocal

/// Checks an invariant of our own code. It stays on in release builds.
#define REFOCAL_CHECK(condition) ((condition) ? void() : ::refocal::fail_check(#condition, __FILE__, __LINE__))
