#include <sys/utsname.h>
#include <unistd.h>

#include <array>

#include "engine/core/text.hpp"
#include "engine/platform/system_name.hpp"

namespace refocal::platform {

std::string system_name() {
  utsname names{};
  if (uname(&names) != 0) return "unknown";
  std::string name = text("{} {} on {}", +names.sysname, +names.release, +names.machine);
#ifdef _CS_GNU_LIBC_VERSION
  std::array<char, 32> library{};
  if (confstr(_CS_GNU_LIBC_VERSION, library.data(), library.size()) != 0) name += text(", {}", library.data());
#endif
  return name;
}

}  // namespace refocal::platform
