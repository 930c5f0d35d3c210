#include "io/formats/hdf5/output/part_file.hpp"

#include <algorithm>
#include <deque>

#include "engine/core/text.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/formats/hdf5/output/result_layout.hpp"
#include "io/output/dense_sink.hpp"

namespace refocal::hdf5 {
namespace {

namespace fs = std::filesystem;

std::string reading_in_part(std::size_t reading) { return text("/reading_{}", reading); }

/// Takes the chunks of an output that lie in a share's boxes, each of which is dense in the file.
class BoxesSink final : public Sink {
 public:
  using Sink::Sink;

  void add(const Region& box, std::shared_ptr<platform::File> file, Index offset) {
    boxes_.push_back(box);
    sinks_.emplace_back(ArraySpec{shape_of(box), spec().dtype}, std::move(file), offset);
  }

  void write(const ConstBlock& block, Executor& executor) override {
    const auto box =
        std::ranges::find_if(boxes_, [&](const Region& own) { return intersect(own, block.region) == block.region; });
    REFOCAL_CHECK(box != boxes_.end());
    ConstBlock moved = block;
    for (std::size_t axis = 0; axis < box->size(); ++axis) moved.region[axis].begin -= (*box)[axis].begin;
    sinks_[box - boxes_.begin()].write(moved, executor);
  }

 private:
  std::vector<Region> boxes_;
  std::deque<DenseSink> sinks_;
};

class PartFile final : public OutputFiles {
 public:
  PartFile(fs::path path, const ResultContent& content, ShareBoxes boxes, std::string stamp)
      : path_(std::move(path)), content_(content), boxes_(std::move(boxes)), stamp_(std::move(stamp)) {}

  LaidOut create() override {
    NamedSpecs datasets;
    for (std::size_t output = 0; output < boxes_.size(); ++output) {
      for (std::size_t box = 0; box < boxes_[output].size(); ++box) {
        datasets.emplace_back(InShares::box_name(output, box),
                              ArraySpec{shape_of(boxes_[output][box]), content_.outputs[output].spec.dtype});
      }
    }
    const std::size_t first_reading = datasets.size();
    for (std::size_t i = 0; i < content_.readings.size(); ++i)
      datasets.emplace_back(reading_in_part(i), spec_of(content_.readings[i]));
    const Shape offsets = lay_out_part(path_, datasets, stamp_);
    platform::File file(path_, path_.string());
    for (std::size_t i = first_reading; i < datasets.size(); ++i) {
      const std::vector<std::byte> zeros(datasets[i].second.bytes());
      file.write(offsets[i], zeros.data(), std::ssize(zeros));
    }
    const Index bytes = file.size();
    file.close();
    return {{bytes, offsets}};
  }

  void open(const FileLayout& layout) override {
    file_ = std::make_shared<platform::File>(path_, path_.string());
    std::size_t next = 0;
    for (std::size_t output = 0; output < boxes_.size(); ++output) {
      BoxesSink& sink = output_sinks_.emplace_back(content_.outputs[output].spec);
      for (const Region& box : boxes_[output]) sink.add(box, file_, layout.offsets.at(next++));
    }
    for (const Reading& reading : content_.readings)
      reading_sinks_.emplace_back(spec_of(reading), file_, layout.offsets.at(next++));
  }

  [[nodiscard]] std::vector<Sink*> sinks() override {
    std::vector<Sink*> found;
    for (BoxesSink& sink : output_sinks_) found.push_back(&sink);
    for (DenseSink& sink : reading_sinks_) found.push_back(&sink);
    return found;
  }

  [[nodiscard]] OpenFiles open_files() const override { return {file_}; }
  [[nodiscard]] Index bytes_to_come() const override { return file_->size() - bytes_on_disk(path_); }

 private:
  fs::path path_;
  const ResultContent& content_;
  ShareBoxes boxes_;
  std::string stamp_;
  std::shared_ptr<platform::File> file_;
  std::deque<BoxesSink> output_sinks_;
  std::deque<DenseSink> reading_sinks_;
};

}  // namespace

std::unique_ptr<OutputFiles> make_part_file(fs::path path, const ResultContent& content, ShareBoxes boxes,
                                            std::string stamp) {
  return std::make_unique<PartFile>(std::move(path), content, std::move(boxes), std::move(stamp));
}

void add_reading(const fs::path& part, std::size_t reading, std::span<std::byte> values) {
  if (values.empty()) return;
  std::vector<std::byte> own(values.size());
  platform::File::to_read(part).read(offset_of_values({part, reading_in_part(reading)}), own.data(), std::ssize(own));
  std::ranges::transform(values, own, values.begin(), std::bit_or{});
}

}  // namespace refocal::hdf5
