#include "tests/support/expect.hpp"

namespace refocal::test {

testing::AssertionResult mentions(const std::string& message, const std::string& words) {
  if (message.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << message << "' lacks '" << words << "'";
}

}  // namespace refocal::test
