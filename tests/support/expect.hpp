#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "engine/core/error.hpp"

namespace refocal::test {

/// Marks the test as skipped, or as failed if REFOCAL_REQUIRE_GPU=1.
void lack_gpu(const std::string& reason);

testing::AssertionResult mentions(const std::string& message, const std::string& words);

/// Whether `action` throws this type of error, with `words` in its message.
template <class Error = InputError>
testing::AssertionResult fails_with(const std::string& words, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return mentions(error.what(), words);
  }
  return testing::AssertionFailure() << "nothing was thrown; expected: " << words;
}

}  // namespace refocal::test
