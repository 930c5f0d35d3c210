#include "engine/runtime/endpoints.hpp"

namespace refocal {
namespace {

template <class End>
std::map<ArrayId, End*> by_array(const Graph& graph, const std::vector<ArrayId>& arrays,
                                 const std::vector<End*>& ends) {
  REFOCAL_CHECK(arrays.size() == ends.size());
  std::map<ArrayId, End*> found;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    REFOCAL_CHECK(ends[i]->spec() == graph.arrays[arrays[i]]);
    found[arrays[i]] = ends[i];
  }
  return found;
}

}  // namespace

Endpoints::Endpoints(const Plan& plan, const std::vector<Source*>& sources, const std::vector<Sink*>& sinks,
                     CheckpointStore& checkpoints)
    : plan_(plan),
      checkpoints_(checkpoints),
      sources_(by_array(plan.graph, plan.graph.inputs, sources)),
      sinks_(by_array(plan.graph, plan.graph.outputs, sinks)) {
  for (std::size_t i = 0; i < sources.size(); ++i) sources[i]->cache_chunks(plan.cached_chunks.at(i));
}

PassBindings Endpoints::bind(const Pass& pass) {
  PassBindings bindings;
  for (const ArrayId array : pass.graph.inputs) bindings.sources.push_back(source_of(array));
  for (const ArrayId array : pass.graph.outputs) bindings.sinks.push_back(sink_of(array));
  return bindings;
}

void Endpoints::end_pass(std::size_t pass) {
  joined_.clear();
  checkpoints_.end_pass(pass);
  for (const Intermediate& stored : plan_.intermediates) {
    if (stored.last_pass != pass) continue;
    // A resumed share may have a file that only others have read since.
    const bool may_have_file = stores_.erase(stored.array) > 0 || checkpoints_.share().count > 1;
    if (may_have_file && stored.on_disk) checkpoints_.release(stored.array);
  }
}

Source* Endpoints::source_of(ArrayId array) {
  const Intermediate* const stored = find(array);
  if (stored == nullptr) return sources_.at(array);
  return checkpoints_.share().count > 1 ? joined_.emplace_back(join_shares(*stored)).get()
                                        : store_of(*stored).source.get();
}

Sink* Endpoints::sink_of(ArrayId array) {
  const Intermediate* const stored = find(array);
  return stored != nullptr ? store_of(*stored).sink.get() : sinks_.at(array);
}

const Intermediate* Endpoints::find(ArrayId array) const {
  const auto stored = std::ranges::find(plan_.intermediates, array, &Intermediate::array);
  return stored != plan_.intermediates.end() ? &*stored : nullptr;
}

const Store& Endpoints::store_of(const Intermediate& stored) {
  Store& store = stores_[stored.array];
  if (store.source) return store;
  const ArraySpec& spec = plan_.graph.arrays[stored.array];
  store = stored.on_disk ? make_file_store({spec, checkpoints_.open(stored.array, spec.bytes()), stored.written_tile,
                                            stored.read_tile})
                         : make_memory_store(spec);
  if (sinks_.contains(stored.array)) store.sink = make_tee(*sinks_[stored.array], store.sink);
  return store;
}

std::shared_ptr<Source> Endpoints::join_shares(const Intermediate& stored) {
  REFOCAL_CHECK(stored.on_disk);
  const ArraySpec& spec = plan_.graph.arrays[stored.array];
  std::vector<StoredBox> all;
  for (Share share{0, checkpoints_.share().count}; share.number < share.count; ++share.number) {
    const std::vector<Region> boxes = boxes_of(plan_.passes[stored.first_pass], stored.array, share);
    if (boxes.empty()) continue;
    const ChunkedFile file(spec, checkpoints_.open_written(stored.array, share.number), stored.written_tile,
                           stored.read_tile);
    for (const Region& box : boxes) all.push_back({box, file});
  }
  return make_joined_source(spec, std::move(all));
}

}  // namespace refocal
