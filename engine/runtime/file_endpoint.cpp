#include "engine/runtime/file_endpoint.hpp"

namespace refocal {

void FileSource::read(const Region& part, const Block& into, Executor& executor) {
  const Runs runs(part, whole(spec().shape), into.region, spec().dtype.bytes());
  executor.parallel_for(runs.count(), [&](Index run) {
    file_->read(offset_ + runs[run].from, into.data + runs[run].to, runs.run_bytes());
  });
}

void FileSink::write(const ConstBlock& block, Executor& /*executor*/) {
  const Runs runs(block.region, block.region, whole(spec().shape), spec().dtype.bytes());
  for (Index run = 0; run < runs.count(); ++run) {
    file_->write(offset_ + runs[run].to, block.data + runs[run].from, runs.run_bytes());
  }
}

}  // namespace refocal
