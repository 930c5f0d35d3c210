#include "io/output/dense_sink.hpp"

#include "engine/platform/host_copy.hpp"

namespace refocal {

void DenseSink::write(const ConstBlock& block, Executor& executor) { write(block.region, block, executor); }

void DenseSink::write(const Region& part, const ConstBlock& block, Executor& executor) const {
  const Runs runs(part, block.region, whole(spec().shape), spec().dtype.bytes());
  const auto move = [&](Runs::Offsets at, Index bytes) { file_->write(offset_ + at.to, block.data + at.from, bytes); };
  is_concurrent_ ? for_each_piece(runs, nullptr, executor, move)
                 : move_piece(runs, {0, runs.count() * runs.run_bytes()}, move);
}

}  // namespace refocal
