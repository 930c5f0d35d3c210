#pragma once

#include <map>

#include "engine/core/text.hpp"
#include "ops/counters.hpp"
#include "ops/shared_limit.hpp"
#include "pipeline/pipeline.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/echo_reference.hpp"
#include "tests/support/reference.hpp"

namespace refocal::test {

/// While it lasts, a GPU's blocks have the 48 KiB of shared memory that every GPU gives.
class AsOnAnOlderGpu final : public Interface {
 public:
  ~AsOnAnOlderGpu() override { cuda::shared_bytes_limit = before_; }

 private:
  int before_ = cuda::shared_bytes_limit.exchange(48 * 1024);
};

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

Array run_lowered(Job job, const Lowering& lowering, const Array& input, RunReport& report,
                  std::vector<Reading>* further = nullptr);

/// The [[stage]] tables for what the reference takes.
std::string convolve_table(const reference::Convolution& options, const std::string& method, NamedArrays& arrays);
std::string focus_table(const reference::AngularSpectrum& options);

/// The lines for a recording's keys.
std::string recording_keys(const reference::Recording& recording);

/// "[1, 2.5]".
std::string list_of(const std::vector<double>& numbers);

/// Each case has a stage's keys, after those that all share, and words of the message that refuses them.
void expect_refusals(const std::string& shared, const ArraySpec& input,
                     const std::vector<std::pair<std::string, std::string>>& cases);

class StageTest : public OnEachBackend {
 protected:
  Array run(const std::string& toml, const Array& input, const EngineSettings& settings = {});
  Array run(Engine& on, const Lowering& lowering, const Array& input, const EngineSettings& settings);
  /// Returns every output, the main result first, and then the readings.
  std::vector<Array> run_all(const Lowering& lowering, const Array& input, const EngineSettings& settings = {});

  /// Runs it with ample memory, in tiny chunks, and with hardly more than the least memory that it can run in.
  std::vector<Array> run_however_cut(const std::string& toml, const Array& input);

  /// Whether a result has the working type for the expected one, and is within that type's tolerance.
  static testing::AssertionResult matches(const Array& result, const Array& expected);

  NamedArrays arrays_;
  Random random_{1};
  /// Of the last run.
  Plan plan_;
  RunReport report_;
  std::vector<Reading> readings_;
};

}  // namespace refocal::test
