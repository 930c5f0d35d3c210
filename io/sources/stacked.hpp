#pragma once

#include <functional>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// Arrays of one shape and type that are stored apart, such as the files of a folder.
struct StackMembers {
  Index count = 0;
  /// Threads call it at once, and may open a member many times. Throws InputError.
  std::function<std::unique_ptr<Source>(Index)> open;
  /// What messages call a member.
  std::function<std::string(Index)> name;
};

/// The members along a new first axis. This opens each once on the executor, and throws InputError for the first that
/// fails or differs. Later it holds only a few open for each thread. There must be at least one.
std::unique_ptr<Source> make_stacked_source(StackMembers members, Executor& executor);

}  // namespace refocal
