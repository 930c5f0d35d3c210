#include "tests/support/expect.hpp"

#include <cstdlib>

namespace refocal::test {

void lack_gpu(const std::string& reason) {
  const char* const required = std::getenv("REFOCAL_REQUIRE_GPU");
  if (required != nullptr && std::string_view(required) == "1") FAIL() << reason;
  GTEST_SKIP() << reason;
}

testing::AssertionResult mentions(const std::string& message, const std::string& words) {
  if (message.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << message << "' lacks '" << words << "'";
}

}  // namespace refocal::test
