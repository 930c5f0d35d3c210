#pragma once

#include <gtest/gtest.h>

#include "engine/engine.hpp"

namespace refocal::test {

/// Runs each test on the CPU and on the GPU.
class OnEachBackend : public testing::TestWithParam<Backend> {
 public:
  static std::string name(const testing::TestParamInfo<Backend>& info) { return name_of(info.param); }

 protected:
  void SetUp() override;

  /// "cpu" or "cuda".
  static std::string name_of(Backend backend) { return backend == Backend::cpu ? "cpu" : "cuda"; }
  [[nodiscard]] Engine& engine() const { return *engine_; }

 private:
  std::unique_ptr<Engine> engine_;
};

}  // namespace refocal::test

#define REFOCAL_ON_EACH_BACKEND(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Backend::cpu, Backend::cuda), OnEachBackend::name)
