#pragma once

#include <string>
#include <vector>

namespace refocal {

struct Check {
  std::string subject;
  std::string finding;
  /// What the user should do. It is empty if all is well.
  std::string remedy;
  /// Whether Refocal gave a wrong result, which is worse than something missing.
  bool wrong = false;
};

/// Checks the build, the system, the driver, each GPU and NVRTC, and runs short jobs on each device.
std::vector<Check> diagnose();

}  // namespace refocal
