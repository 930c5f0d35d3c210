#include "tests/support/backends.hpp"

#include "tests/support/expect.hpp"

namespace refocal::test {

void OnEachBackend::SetUp() {
  try {
    engine_ = std::make_unique<Engine>(EngineSettings{.device = {GetParam()}});
  } catch (const InputError& error) {
    lack_gpu(error.what());
  }
}

}  // namespace refocal::test
