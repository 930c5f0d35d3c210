// Chunks are written beyond an array's shape, and then its metadata is replaced in one step.

#include "io/formats/zarr/output/growing.hpp"

#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/folders.hpp"
#include "engine/platform/paths.hpp"
#include "io/formats/zarr/output/arrays.hpp"
#include "io/formats/zarr/output/layout.hpp"
#include "io/formats/zarr/output/ome.hpp"
#include "io/formats/zarr/store.hpp"

namespace refocal::zarr {
namespace {

namespace fs = std::filesystem;

class GrowingStore final : public GrowingFiles {
 public:
  GrowingStore(const fs::path& store, const ResultOrder& order) : store_(store) {
    const std::vector<OutputArray>& outputs = order.content.outputs;
    lay_out(store, order, std::vector<Shape>(outputs.size()));
    const StoreRecord record = read_store_record(store);
    for (std::size_t i = 0; i < outputs.size(); ++i) add(record.outputs[i], {outputs[i].spec}, order.form.codec);
    for (std::size_t i = 0; i < record.readings.size(); ++i)
      add(record.readings[i], {spec_of(order.content.readings[i])});
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!has_growing_coordinates(outputs[i])) continue;
      const std::string name = Node(record.outputs[i]).dimension_names()[members_[i].axis.value_or(0)];
      add(record.outputs[i].parent_path() / name, {.spec = {{0}, {Scalar::float64}}, .coordinates_of = i});
    }
  }

  [[nodiscard]] std::vector<GrowingArray> arrays() const override {
    std::vector<GrowingArray> all;
    for (const Member& member : members_) all.push_back(member.array);
    return all;
  }

  void open(const fs::path& path, bool sync) override {
    store_ = path;
    sync_ = sync;
  }

  void write(std::size_t array, Index first, std::span<const ConstBytes> chunks, Executor& executor) override {
    Member& member = members_.at(array);
    const auto file_of = [&](Index chunk) {
      Shape position(member.array.spec.rank());
      if (member.axis) position[*member.axis] = chunk;
      return store_ / member.path / ChunkKeys{}(position);
    };
    const auto write_chunk = [&](Index i) {
      const auto write_to = [&](const fs::path& path) { write_chunk_file(path, chunks[i], member.codec); };
      first + i < member.chunks ? replace(file_of(first + i), write_to) : write_to(file_of(first + i));
    };
    const Index end = first + std::ssize(chunks);
    const auto remove_unfinished = [&] {
      std::error_code ignored;
      for (Index chunk = member.chunks; chunk < end; ++chunk) fs::remove(file_of(chunk), ignored);
    };
    try {
      executor.parallel_for(std::ssize(chunks), write_chunk);
      member.chunks = end;
    } catch (const std::runtime_error&) {
      // On a full disk the later chunks have taken the room of the earlier, so they are tried again in order.
      remove_unfinished();
      try {
        for (Index i = 0; i < std::ssize(chunks); member.chunks = first + ++i) write_chunk(i);
      } catch (const std::runtime_error&) {
        remove_unfinished();  // The metadata needs room too.
        throw;
      }
    }
  }

  [[nodiscard]] Index chunks_written(std::size_t array) const override { return members_.at(array).chunks; }

  void describe_axes(std::size_t output, const std::vector<Axis>& axes) override {
    const fs::path array = store_ / members_.at(output).path;
    const fs::path file = array.parent_path() / kMetadataName;
    Json group = read_json(file);
    Json image = describe_image(array.filename().string(), axes, Node(array).dimension_names());
    if (image.is_null()) return;
    group["attributes"]["ome"] = std::move(image);
    replace(file, [&](const fs::path& path) { write_json(path, group); });
  }

  void publish(const Shape& lengths, const StreamState& state) override {
    if (sync_) platform::sync_tree(store_);
    // The main output comes last, since readers take its state for that of all.
    for (std::size_t i = members_.size(); i-- > 0;) publish_member(members_[i], lengths[i], state);
  }

 private:
  struct Member {
    GrowingArray array;
    std::optional<std::size_t> axis;
    /// Its folder, from the store.
    fs::path path;
    std::optional<Codec> codec;
    Json metadata;
    Index chunks = 0;
  };

  void add(const fs::path& folder, GrowingArray array, std::optional<Codec> codec = {}) {
    const Shape chunk = growing_chunk(array.spec);
    const std::optional<std::size_t> axis = growing_axis(array.spec.shape);
    if (axis) array.frames_per_chunk = chunk[*axis];
    Json metadata = read_json(folder / kMetadataName);
    metadata["chunk_grid"]["configuration"]["chunk_shape"] = chunk;
    members_.push_back({std::move(array), axis, folder.lexically_relative(store_), codec, std::move(metadata)});
  }

  void publish_member(Member& member, Index length, const StreamState& state) const {
    Json metadata = member.metadata;
    if (member.axis) metadata["shape"][*member.axis] = length;
    metadata["attributes"][kOwnAttribute]["stream"] = {
        {"frames_taken", state.taken}, {"frames_dropped", state.dropped}, {"closed", state.is_closed}};
    if (metadata == member.metadata) return;
    replace(store_ / member.path / kMetadataName, [&](const fs::path& path) { write_json(path, metadata); });
    if (sync_) platform::sync(store_ / member.path);
    member.metadata = std::move(metadata);
  }

  /// Readers find the file either as it was or as `write_to` makes it.
  void replace(const fs::path& file, const std::function<void(const fs::path&)>& write_to) const {
    const fs::path pending = file.parent_path() / (kPendingPrefix + file.filename().string());
    try {
      write_to(pending);
      if (sync_) platform::sync(pending);
      platform::rename_path(pending, file);
    } catch (const std::runtime_error&) {
      std::error_code ignored;
      remove(pending, ignored);
      throw;
    }
  }

  fs::path store_;
  bool sync_ = false;
  std::vector<Member> members_;
};

class GrowingZarr final : public GrowingFormat {
 public:
  [[nodiscard]] std::unique_ptr<GrowingFiles> lay_out(const fs::path& path, const ResultOrder& order) const override {
    return std::make_unique<GrowingStore>(path, order);
  }
};

}  // namespace

const GrowingFormat& growing_format() {
  static const GrowingZarr format;
  return format;
}

}  // namespace refocal::zarr
