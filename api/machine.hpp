#pragma once

#include <string>

namespace refocal::api {

/// Both are JSON lists, as refocal.h describes them.
std::string describe_gpus();
std::string describe_checks();

}  // namespace refocal::api
