#pragma once

#include <map>

#include "engine/runtime/checkpoint_store.hpp"
#include "engine/runtime/chunk_mover.hpp"
#include "engine/runtime/stores.hpp"

namespace refocal {

/// Each array's source and sink during a run. An intermediate lasts from its first use to its last pass.
class Endpoints {
 public:
  Endpoints(const Plan& plan, const std::vector<Source*>& sources, const std::vector<Sink*>& sinks,
            CheckpointStore& checkpoints);

  /// Returns a pass's sources and sinks, which stay valid until the pass ends.
  PassBindings bind(const Pass& pass);
  void end_pass(std::size_t pass);

 private:
  Source* source_of(ArrayId array);
  Sink* sink_of(ArrayId array);
  /// Returns null for an array that is no intermediate.
  [[nodiscard]] const Intermediate* find(ArrayId array) const;
  const Store& store_of(const Intermediate& stored);
  std::shared_ptr<Source> join_shares(const Intermediate& stored);

  const Plan& plan_;
  CheckpointStore& checkpoints_;
  std::map<ArrayId, Source*> sources_;
  std::map<ArrayId, Sink*> sinks_;
  std::map<ArrayId, Store> stores_;
  /// The sources through which the current pass reads all shares' files.
  std::vector<std::shared_ptr<Source>> joined_;
};

}  // namespace refocal
