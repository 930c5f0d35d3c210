#include "io/result/parts.hpp"

#include <deque>

#include "io/hdf5/provenance.hpp"
#include "io/result/dense_sink.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

class Parts final : public Values, Sink {
 public:
  Parts(const ArraySpec& spec, BlockCyclic distribution, Places places)
      : Sink(spec), distribution_(std::move(distribution)), places_(std::move(places)) {}

  void create() override {
    create_directory(places_.aside);
    for (Index part = 0; part < distribution_.parts; ++part)
      hdf5::lay_out(path(part), address(part), {part_spec(part)});
  }

  void open(std::shared_ptr<platform::File> /*result*/, Index /*offset*/) override {
    for (Index part = 0; part < distribution_.parts; ++part) {
      const Index offset = hdf5::offset_of_values(path(part), address(part));
      files_.push_back(std::make_shared<platform::File>(path(part), path(part).string()));
      sinks_.emplace_back(part_spec(part), files_.back(), offset);
    }
  }

  [[nodiscard]] Sink& sink() override { return *this; }
  [[nodiscard]] Files files() const override { return files_; }
  fs::path finish(const std::function<void()>& /*poll*/) override { return places_.file; }

 private:
  void write(const ConstBlock& block, Executor& executor) override {
    const Interval along = block.region[distribution_.axis];
    const Interval blocks = tiles_under({along}, {distribution_.block})[0];
    executor.parallel_for(blocks.size, [&](Index index) {
      const Index number = blocks.begin + index;
      const Index shift = (number / distribution_.parts - number) * distribution_.block;
      ConstBlock moved = block;
      moved.region[distribution_.axis].begin += shift;
      Region part = moved.region;
      part[distribution_.axis] = intersect({along}, {{number * distribution_.block, distribution_.block}})[0];
      part[distribution_.axis].begin += shift;
      sinks_[number % distribution_.parts].write(part, moved, executor);
    });
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }

  [[nodiscard]] fs::path path(Index part) const { return places_.aside / hdf5::InParts::file_name(part); }
  [[nodiscard]] Address address(Index part) const { return hdf5::as_result({path(part)}); }
  [[nodiscard]] ArraySpec part_spec(Index part) const { return {distribution_.part_shape(part), spec().dtype}; }

  BlockCyclic distribution_;
  Places places_;
  Files files_;
  std::deque<DenseSink> sinks_;
};

}  // namespace

std::unique_ptr<Values> make_parts(const ArraySpec& spec, const BlockCyclic& distribution, Values::Places places) {
  return std::make_unique<Parts>(spec, distribution, std::move(places));
}

fs::path parts_to_replace(const OutputTarget& target, const fs::path& new_parts) {
  const fs::path name = hdf5::read_recorded(target.path(), hdf5::kPartsAttribute);
  const fs::path folder = target.path().parent_path() / name.filename();
  const bool is_ours = name.stem() == new_parts.stem() && folder != new_parts;
  return is_ours && !target.rules().spares(folder) ? folder : fs::path();
}

void move_parts(const fs::path& from, const fs::path& to, const OutputTarget& target) {
  for (const fs::path& part : fs::directory_iterator(from)) platform::copy_access(target.path(), part);
  platform::copy_access(target.path(), from);
  const bool sync = target.rules().sync;
  if (sync) platform::sync(from);
  fs::rename(from, to);
  if (sync) platform::sync(to.parent_path());
}

void remove_parts(const fs::path& folder) noexcept {
  std::error_code ignored;
  if (is_symlink(folder, ignored)) return;
  for (Index part = 0; part < kMaxParts; ++part) fs::remove(folder / hdf5::InParts::file_name(part), ignored);
  fs::remove(folder, ignored);
}

}  // namespace refocal
