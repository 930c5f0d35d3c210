#pragma once

#include <memory>

#include "io/distributed/communicator.hpp"

namespace refocal::app {

/// Loads Open MPI's library, which is not linked: a program that is would not start without it. Throws InputError.
std::unique_ptr<Communicator> join_ranks(const Share& local_rank);

}  // namespace refocal::app
