#pragma once

#include <string>
#include <vector>

namespace refocal::app {

/// Answers one request of librefocal's on standard input and output, as runner/wire.hpp describes.
void serve(const std::vector<std::string>& names);

}  // namespace refocal::app
