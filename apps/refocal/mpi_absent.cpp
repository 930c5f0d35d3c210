// Takes the place of mpi.cpp in a build without Open MPI's header.

#include "apps/refocal/mpi.hpp"
#include "engine/core/error.hpp"

namespace refocal::app {

std::unique_ptr<Communicator> join_ranks(const Share& /*local_rank*/) {
  throw InputError("this Refocal was built without Open MPI; use --shard, or with --no-mpi run each rank by itself");
}

}  // namespace refocal::app
