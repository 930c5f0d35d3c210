#include "io/formats/hdf5/output/parts.hpp"

#include <deque>

#include "io/output/dense_sink.hpp"

namespace refocal::hdf5 {
namespace {

class PartValues final : public Values, Sink {
 public:
  PartValues(const ArraySpec& spec, InParts storage, std::filesystem::path folder)
      : Sink(spec),
        dataset_(storage.dataset()),
        distribution_(std::move(storage.distribution)),
        folder_(std::move(folder)) {}

  OpenFiles open(const OpenFiles& own_files, Index /*offset*/) override {
    for (Index part = 0; part < distribution_.parts; ++part) {
      sinks_.emplace_back(ArraySpec{distribution_.part_shape(part), spec().dtype}, own_files.at(part + 1),
                          offset_of_values({folder_ / InParts::file_name(part), dataset_}));
    }
    return {};
  }

  [[nodiscard]] Sink& sink() override { return *this; }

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

  std::string dataset_;
  BlockCyclic distribution_;
  std::filesystem::path folder_;
  std::deque<DenseSink> sinks_;
};

}  // namespace

std::unique_ptr<Values> make_part_values(const ArraySpec& spec, InParts storage, std::filesystem::path folder) {
  return std::make_unique<PartValues>(spec, std::move(storage), std::move(folder));
}

}  // namespace refocal::hdf5
