#pragma once

#include <map>

#include "engine/core/text.hpp"
#include "stages/pipeline.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"

namespace refocal::test {

/// Serves arrays by name, where the command would open files.
class NamedArrays final : public ArrayLoader {
 public:
  /// Returns the name, in quotes.
  std::string add(const Array& array);

  std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) override;

 private:
  std::map<std::string, std::pair<ArraySpec, std::vector<std::byte>>> arrays_;
};

Lowering lower(const std::string& toml, const ArraySpec& input, ArrayLoader& loader);

Array run_lowered(Job job, const Lowering& lowering, const Array& input, RunReport& report);

/// The [[stage]] tables for what the reference takes.
std::string convolve_table(const reference::Convolution& options, const std::string& method, NamedArrays& arrays);
std::string focus_table(const reference::AngularSpectrum& options);

class StageTest : public OnEachBackend {
 protected:
  Array run(const std::string& toml, const Array& input, const EngineSettings& settings = {});
  Array run(Engine& on, const Lowering& lowering, const Array& input, const EngineSettings& settings);

  /// Whether a result has the working type for the expected one, and is within that type's tolerance.
  static testing::AssertionResult matches(const Array& result, const Array& expected);

  NamedArrays arrays_;
  Random random_{1};
  /// Of the last run.
  Plan plan_;
  RunReport report_;
};

}  // namespace refocal::test
