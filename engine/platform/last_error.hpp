#pragma once

#include <string>

namespace refocal::platform {

/// Why this thread's last call to the system failed.
std::string last_error();

}  // namespace refocal::platform
