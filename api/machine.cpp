#include "api/machine.hpp"

#include <nlohmann/json.hpp>

#include "api/command.hpp"
#include "engine/backends/cuda/survey.hpp"
#include "engine/core/text.hpp"
#include "runner/diagnosis.hpp"
#include "runner/installation.hpp"
#include "runner/report.hpp"

namespace refocal::api {
namespace {

int usable_gpus() {
  try {
    return cuda::count_gpus();
  } catch (const RunError&) {
    return 0;  // The doctor says why.
  }
}

}  // namespace

std::string describe_gpus() {
  Json list = Json::array();
  for (int ordinal = 0, count = usable_gpus(); ordinal < count; ++ordinal) {
    const cuda::Gpu gpu = cuda::describe_gpu(ordinal);
    list.push_back({{"device", text("cuda:{}", ordinal)},
                    {"name", gpu.name},
                    {"compute_capability", cuda::format_capability(gpu.capability)},
                    {"memory_bytes", gpu.memory},
                    {"multiprocessors", gpu.multiprocessors},
                    {"max_threads_per_block", gpu.threads_per_block},
                    {"max_block_size", gpu.block_size},
                    {"max_grid_size", gpu.grid_size},
                    {"shared_bytes_per_block", gpu.shared_memory_per_block},
                    {"driver_version", cuda::format_version(cuda::versions().driver)},
                    {"runtime_version", cuda::format_version(cuda::versions().toolkit)}});
  }
  return to_text(list);
}

std::string describe_checks() {
  std::vector<Check> checks = diagnose();
  const std::optional<std::filesystem::path> command = find_command();
  checks.push_back(
      command ? Check{"Command", command->string()}
              : Check{"Command", "not found",
                      "Reading and writing files need it. Put refocal on the path, or in the folder of librefocal."});
  if (command) checks.push_back(check_files(*command));
  Json list = Json::array();
  for (const Check& check : checks)
    list.push_back({{"subject", check.subject}, {"finding", check.finding}, {"remedy", check.remedy}});
  return to_text(list);
}

}  // namespace refocal::api
