#pragma once

#include "apps/refocal/commands.hpp"

namespace refocal::app {

/// Whether `run` is asked for a stream: it follows its input, or reads standard input.
bool is_stream(const RunArguments& arguments);

/// Processes frames as they come, and appends the results. Ctrl-C ends the stream in order, and then throws
/// Interrupted.
void run_stream(const RunArguments& arguments);

}  // namespace refocal::app
