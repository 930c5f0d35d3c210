#include "io/formats/zarr/output/store_files.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/platform/folders.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/formats/zarr/output/arrays.hpp"
#include "io/formats/zarr/output/layout.hpp"
#include "io/output/dense_sink.hpp"

namespace refocal::zarr {
namespace {

namespace fs = std::filesystem;

/// What a lone process and a share both do. `Base` is the interface that each must have.
template <class Base>
class StoreFiles : public Base {
 public:
  StoreFiles(fs::path store, fs::path side_file, const ResultContent& content, std::string stamp)
      : store_(std::move(store)), side_path_(std::move(side_file)), content_(content), stamp_(std::move(stamp)) {}

  LaidOut create() override {
    FileLayout layout;
    for (const Reading& reading : content_.readings) {
      layout.offsets.push_back(layout.file_bytes);
      layout.file_bytes += spec_of(reading).bytes();
    }
    const std::string line = '\n' + stamp_;
    auto file = platform::File::sized(side_path_, side_path_.string(), layout.file_bytes);
    file.write(layout.file_bytes, reinterpret_cast<const std::byte*>(line.data()), std::ssize(line));
    file.close();
    layout.file_bytes += std::ssize(line);
    return {layout};
  }

  void open(const FileLayout& layout) override {
    const StoreRecord record = read_store_record(store_);
    // A kill may leave the result that was replaced here.
    if (record.made.run != content_.provenance.run) throw RunError(store_.string() + " is from another run");
    side_file_ = std::make_shared<platform::File>(side_path_, side_path_.string());
    if (side_file_->size() != layout.file_bytes) throw RunError(side_path_.string() + " has been cut short");
    for (const fs::path& output : record.outputs) sinks_.push_back(std::make_unique<ChunkSink>(output));
    for (std::size_t i = 0; i < content_.readings.size(); ++i)
      sinks_.push_back(std::make_unique<DenseSink>(spec_of(content_.readings[i]), side_file_, layout.offsets.at(i)));
  }

  [[nodiscard]] std::vector<Sink*> sinks() override {
    std::vector<Sink*> found;
    for (const auto& sink : sinks_) found.push_back(sink.get());
    return found;
  }

  [[nodiscard]] OpenFiles open_files() const override { return {side_file_}; }

  void sync() const override {
    side_file_->sync();
    platform::sync_tree(store_);
  }

  /// The first share has asked for the space of all.
  [[nodiscard]] Index bytes_to_come() const override { return 0; }

 protected:
  [[nodiscard]] const fs::path& store() const { return store_; }
  [[nodiscard]] const fs::path& side_path() const { return side_path_; }

 private:
  fs::path store_;
  fs::path side_path_;
  const ResultContent& content_;
  std::string stamp_;
  std::shared_ptr<platform::File> side_file_;
  std::vector<std::unique_ptr<Sink>> sinks_;
};

class LoneStoreFiles final : public StoreFiles<ResultFiles> {
 public:
  LoneStoreFiles(const ResultOrder& order, const ResultPaths& paths, std::vector<Shape> tiles)
      : StoreFiles(paths.file, paths.aside, order.content, {}), order_(order), tiles_(std::move(tiles)) {}

  LaidOut create() override {
    lay_out(store(), order_, tiles_);
    return StoreFiles::create();
  }

  [[nodiscard]] Index bytes_to_come() const override {
    return order_.form.codec ? 0 : order_.content.bytes() - bytes_on_disk(store());
  }

  std::vector<Reading> publish(const OutputTarget& target, const std::function<void()>& poll) override {
    open_files().front()->close();
    std::vector<std::vector<double>> values = complete_store(store(), {side_path()});
    std::vector<Reading> readings = order_.content.readings;
    for (std::size_t i = 0; i < readings.size(); ++i) readings[i].values = std::move(values.at(i));
    poll();
    target.publish(store());
    return readings;
  }

 private:
  const ResultOrder& order_;
  std::vector<Shape> tiles_;
};

}  // namespace

std::unique_ptr<ResultFiles> make_result_files(const ResultOrder& order, const ResultPaths& paths,
                                               std::vector<Shape> tiles) {
  return std::make_unique<LoneStoreFiles>(order, paths, std::move(tiles));
}

std::unique_ptr<OutputFiles> make_share_files(const fs::path& store, const fs::path& side_file,
                                              const ResultContent& content, std::string stamp) {
  return std::make_unique<StoreFiles<OutputFiles>>(store, side_file, content, std::move(stamp));
}

std::string stamp_in_side_file(const fs::path& side_file) try {
  const auto file = platform::File::to_read(side_file);
  std::string tail(std::min(file.size(), kKiB), '\0');
  file.read(file.size() - std::ssize(tail), reinterpret_cast<std::byte*>(tail.data()), std::ssize(tail));
  return tail.substr(tail.rfind('\n') + 1);
} catch (const InputError&) {
  return {};
}

std::vector<std::vector<double>> complete_store(const fs::path& store, const std::vector<fs::path>& side_files) {
  const StoreRecord record = read_store_record(store);
  for (const fs::path& output : record.outputs) {
    if (const fs::path lost = ChunkSink(output).find_lost_chunk(); !lost.empty()) {
      throw RunError(
          text("{} is missing or cut short; delete {} to start again", lost.string(), store.parent_path().string()));
    }
  }
  std::vector<std::vector<double>> readings;
  for (Index offset = 0; const fs::path& reading : record.readings) {
    ChunkSink sink(reading);
    const Bytes values = as_writable_bytes(std::span(readings.emplace_back(sink.spec().elements())));
    std::vector<std::byte> own(values.size());
    // Each value comes from one share, and is zero in the others.
    for (const fs::path& file : side_files) {
      platform::File::to_read(file).read(offset, own.data(), std::ssize(own));
      std::ranges::transform(values, own, values.begin(), std::bit_or{});
    }
    sink.write_all(values);
    offset += std::ssize(values);
  }
  return readings;
}

}  // namespace refocal::zarr
