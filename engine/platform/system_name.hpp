#pragma once

#include <string>

namespace refocal::platform {

/// The operating system and its version, for a report.
std::string system_name();

}  // namespace refocal::platform
