#pragma once

#include <cerrno>
#include <string>
#include <system_error>

namespace refocal::platform {

inline std::string last_error() { return std::generic_category().message(errno); }

}  // namespace refocal::platform
