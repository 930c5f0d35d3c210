#pragma once

#include <memory>

#include "engine/core/executor.hpp"

namespace refocal {

/// The cores that this process may use.
int available_threads();

std::unique_ptr<Executor> make_tbb_executor(int threads);

}  // namespace refocal
