#include "io/result/parts.hpp"

#include <deque>

#include "io/hdf5/provenance.hpp"
#include "io/result/dense_sink.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

class Parts final : public Values, Sink {
 public:
  Parts(const ArraySpec& spec, Deal deal, Places places)
      : Sink(spec), deal_(std::move(deal)), places_(std::move(places)) {}

  void create() override {
    create_directory(places_.aside);
    for (Index part = 0; part < deal_.parts; ++part) hdf5::lay_out(path(part), address(part), {part_spec(part)});
  }

  void open(std::shared_ptr<platform::File> /*result*/, Index /*offset*/) override {
    for (Index part = 0; part < deal_.parts; ++part) {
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
    const Interval along = block.region[deal_.axis];
    const Interval blocks = tiles_under({along}, {deal_.block})[0];
    executor.parallel_for(blocks.size, [&](Index index) {
      const Index number = blocks.begin + index;
      const Index shift = (number / deal_.parts - number) * deal_.block;
      ConstBlock moved = block;
      moved.region[deal_.axis].begin += shift;
      Region part = moved.region;
      part[deal_.axis] = intersect({along}, {{number * deal_.block, deal_.block}})[0];
      part[deal_.axis].begin += shift;
      sinks_[number % deal_.parts].write(part, moved, executor);
    });
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }

  [[nodiscard]] fs::path path(Index part) const { return places_.aside / hdf5::InParts::file_name(part); }
  [[nodiscard]] Address address(Index part) const { return hdf5::as_result({path(part)}); }
  [[nodiscard]] ArraySpec part_spec(Index part) const { return {deal_.part_shape(part), spec().dtype}; }

  Deal deal_;
  Places places_;
  Files files_;
  std::deque<DenseSink> sinks_;
};

}  // namespace

std::unique_ptr<Values> make_parts(const ArraySpec& spec, const Deal& deal, Values::Places places) {
  return std::make_unique<Parts>(spec, deal, std::move(places));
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
  for (Index part = 0; part < kMostParts; ++part) fs::remove(folder / hdf5::InParts::file_name(part), ignored);
  fs::remove(folder, ignored);
}

}  // namespace refocal
