#include "io/formats/hdf5/output/result_files.hpp"

#include <deque>

#include "engine/core/text.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/formats/hdf5/output/names.hpp"
#include "io/formats/hdf5/output/parts.hpp"
#include "io/formats/hdf5/output/shares.hpp"
#include "io/formats/hdf5/output/spool.hpp"
#include "io/output/dense_sink.hpp"
#include "io/output/parts_folder.hpp"
#include "io/output/reserver.hpp"
#include "io/output/storage_chunk.hpp"

namespace refocal::hdf5 {
namespace {

namespace fs = std::filesystem;

class Hdf5ResultFiles final : public ResultFiles {
 public:
  Hdf5ResultFiles(const ResultOrder& order, ResultPaths paths, const std::vector<Shape>& tiles)
      : order_(order), paths_(std::move(paths)) {
    const OutputNames names = name_outputs(order.address, order.content.outputs);
    for (std::size_t output = 0; output < names.datasets.size(); ++output) {
      const ArraySpec& spec = order.content.outputs[output].spec;
      if (spec.elements() > 1 && order.form.codec) {
        add_compressed(spec, {*order.form.codec, storage_chunk_within(spec, tiles.at(output), kMiB)},
                       names.datasets[output]);
      } else if (spec.elements() > 1 && order.form.parts > 1) {
        add_in_parts(spec, {BlockCyclic(spec, order.form.parts), paths_.published_parts.filename().string(), output});
      } else {
        storage_.emplace_back(Dense{});
        values_.push_back(make_dense_values(spec));
      }
    }
  }

  LaidOut create() override {
    LaidOut laid_out = lay_out(paths_.file, order_.address, order_.content, storage_);
    if (!parts_.empty()) create_directory(paths_.aside);
    for (std::size_t part = 0; part < parts_.size(); ++part) lay_out_part(part_path(part), parts_[part]);
    for (const auto& values : values_) values->create();
    return laid_out;
  }

  void open(const FileLayout& layout) override {
    const std::vector<Reading>& readings = order_.content.readings;
    offsets_ = layout.offsets;
    REFOCAL_CHECK(offsets_.size() == values_.size() + readings.size());
    files_ = {std::make_shared<platform::File>(paths_.file, order_.address.file.string())};
    if (files_.front()->size() != layout.file_bytes) throw RunError(paths_.file.string() + " has been cut short");
    for (std::size_t part = 0; part < parts_.size(); ++part)
      files_.push_back(std::make_shared<platform::File>(part_path(part), part_path(part).string()));
    auto offset = offsets_.begin();
    for (const auto& values : values_) std::ranges::move(values->open(files_, *offset++), std::back_inserter(files_));
    for (const Reading& reading : readings) reading_sinks_.emplace_back(spec_of(reading), files_.front(), *offset++);
  }

  void reserve_space() override {
    if (!reserver_) reserver_.emplace(files_);
  }

  [[nodiscard]] std::vector<Sink*> sinks() override {
    std::vector<Sink*> found;
    for (const auto& values : values_) found.push_back(&values->sink());
    for (DenseSink& sink : reading_sinks_) found.push_back(&sink);
    return found;
  }

  [[nodiscard]] OpenFiles open_files() const override { return files_; }

  [[nodiscard]] Index bytes_to_come() const override {
    return is_compressed_ ? 0 : order_.content.bytes() - bytes_on_disk(paths_.file) - bytes_on_disk(paths_.aside);
  }

  std::vector<Reading> publish(const OutputTarget& target, const std::function<void()>& poll) override {
    reserver_.reset();
    std::vector<Reading> readings = order_.content.readings;
    for (std::size_t i = 0; i < readings.size(); ++i) {
      const std::span<std::byte> values = as_writable_bytes(std::span(readings[i].values));
      files_.front()->read(offsets_[values_.size() + i], values.data(), std::ssize(values));
    }
    for (const auto& file : files_) file->close();
    fs::path finished = paths_.file;
    // Compressed chunks go into a copy, so that a kill meanwhile leaves a file from which to try again.
    if (is_compressed_) copy_file(paths_.file, finished += "-packed", fs::copy_options::overwrite_existing);
    for (const auto& values : values_) values->finish(finished, poll);
    const fs::path replaced = parts_to_replace(share_format(), target, paths_.published_parts);
    if (!parts_.empty()) move_parts(paths_.aside, paths_.published_parts, target);
    target.publish(finished);
    if (!replaced.empty()) remove_parts(share_format(), replaced);
    return readings;
  }

 private:
  void add_compressed(const ArraySpec& spec, const Compressed& storage, const std::string& dataset) {
    fs::path spool = paths_.aside;
    if (!values_.empty()) spool += text("-{}", values_.size());
    values_.push_back(make_spool(spec, storage, {order_.address.file, dataset}, spool));
    storage_.emplace_back(storage);
    is_compressed_ = true;
  }

  void add_in_parts(const ArraySpec& spec, const InParts& storage) {
    const BlockCyclic& distribution = storage.distribution;
    parts_.resize(std::max<std::size_t>(parts_.size(), distribution.parts));
    for (Index part = 0; part < distribution.parts; ++part)
      parts_[part].emplace_back(storage.dataset(), ArraySpec{distribution.part_shape(part), spec.dtype});
    values_.push_back(make_part_values(spec, storage, paths_.aside));
    storage_.emplace_back(storage);
  }

  [[nodiscard]] fs::path part_path(std::size_t part) const {
    return paths_.aside / InParts::file_name(static_cast<Index>(part));
  }

  const ResultOrder& order_;
  ResultPaths paths_;
  /// These two have an entry for each output.
  std::vector<Storage> storage_;
  std::vector<std::unique_ptr<Values>> values_;
  /// The datasets in each part.
  std::vector<NamedSpecs> parts_;
  bool is_compressed_ = false;
  /// The result's own file comes first, and then any parts or spools.
  OpenFiles files_;
  Shape offsets_;
  std::deque<DenseSink> reading_sinks_;
  std::optional<Reserver> reserver_;
};

}  // namespace

std::unique_ptr<ResultFiles> make_result_files(const ResultOrder& order, const ResultPaths& paths,
                                               const std::vector<Shape>& tiles) {
  return std::make_unique<Hdf5ResultFiles>(order, paths, tiles);
}

}  // namespace refocal::hdf5
