#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace refocal::app {

/// A call that --help and the man page show. The tests run them all.
struct Example {
  std::string purpose;
  std::string call;
};

/// For a command, or for the program itself if `command` is "refocal".
std::vector<Example> examples_for(std::string_view command);

}  // namespace refocal::app
