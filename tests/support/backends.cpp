#include "tests/support/backends.hpp"

#include <cstdlib>

#include "engine/core/error.hpp"

namespace refocal::test {

void OnEachBackend::SetUp() {
  try {
    engine_ = std::make_unique<Engine>(EngineSettings{.device = {GetParam()}});
  } catch (const InputError& error) {
    const char* const required = std::getenv("REFOCAL_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

}  // namespace refocal::test
