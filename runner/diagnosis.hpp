#pragma once

#include <string>
#include <vector>

namespace refocal {

struct Check {
  std::string subject;
  std::string finding;
  /// What to do; empty if all is well.
  std::string remedy;
  /// Refocal gave a wrong result, which is worse than something missing.
  bool wrong = false;
};

/// The build, the driver, each GPU and NVRTC, with a short job on each device.
std::vector<Check> diagnose();

}  // namespace refocal
