#include "pipeline/held_arrays.hpp"

#include "engine/core/error.hpp"

namespace refocal {
namespace {

class SharedSource final : public Source {
 public:
  explicit SharedSource(std::shared_ptr<Source> source) : Source(source->spec()), source_(std::move(source)) {}

  void read(const Region& part, const Block& into, Executor& executor) override { source_->read(part, into, executor); }
  [[nodiscard]] bool is_concurrent() const override { return source_->is_concurrent(); }
  [[nodiscard]] std::optional<Storage<const std::byte>> storage() const override { return source_->storage(); }

 private:
  std::shared_ptr<Source> source_;
};

template <class Map, class Load>
typename Map::mapped_type remembered(Map& map, const typename Map::key_type& key, const Load& load) {
  const auto found = map.find(key);
  return (found != map.end() ? found : map.emplace(key, load()).first)->second;
}

}  // namespace

ArrayLoader& HeldArrays::loader() const {
  REFOCAL_CHECK(loader_ != nullptr);
  return *loader_;
}

LabelledSource HeldArrays::open_anew(const Key& key) const {
  if (key.is_further_input) return loader().open_further_input(key.address, key.folder);
  return {loader().open(key.address, key.folder)};
}

LabelledSource HeldArrays::serve(const Key& key) {
  if (const auto found = opened_.find(key); found != opened_.end() && found->second.source)
    return {std::make_unique<SharedSource>(found->second.source), found->second.axes};
  LabelledSource input = open_anew(key);
  opened_.try_emplace(key);
  return input;
}

std::unique_ptr<Source> HeldArrays::open(const std::string& address, const std::filesystem::path& folder) {
  return serve({address, folder}).source;
}

LabelledSource HeldArrays::open_further_input(const std::string& address, const std::filesystem::path& folder) {
  return serve({address, folder, true});
}

std::string HeldArrays::unit_of(const std::string& address, const std::filesystem::path& folder) {
  return remembered(units_, {address, folder}, [&] { return loader().unit_of(address, folder); });
}

HostArray HeldArrays::read(const std::string& address, const std::filesystem::path& folder) {
  return remembered(arrays_, {address, folder}, [&] { return loader().read(address, folder); });
}

std::string HeldArrays::read_text(const std::filesystem::path& file) {
  return remembered(texts_, file, [&] { return loader().read_text(file); });
}

void HeldArrays::detach() {
  for (auto& [key, opened] : opened_) {
    LabelledSource input = open_anew(key);
    opened = {std::move(input.source), std::move(input.axes)};
  }
  loader_ = nullptr;
}

void HeldArrays::copy_sources(const std::function<std::shared_ptr<Source>(Source&)>& copy) {
  for (auto& entry : opened_) entry.second.source = copy(*entry.second.source);
}

}  // namespace refocal
