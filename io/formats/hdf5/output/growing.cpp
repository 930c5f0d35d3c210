// HDF5 lays the result out and closes it. From then on we append chunks round it, and publish them by small writes,
// each of which leaves a sound file. HDF5's own way, SWMR, marks the file as open, so that no ordinary program opens it
// meanwhile or after a kill.

#include "io/formats/hdf5/output/growing.hpp"

#include <algorithm>
#include <mutex>

#include "engine/core/clock.hpp"
#include "engine/core/text.hpp"
#include "io/formats/hdf5/dimensions.hpp"
#include "io/formats/hdf5/output/chunk_index.hpp"
#include "io/formats/hdf5/output/names.hpp"
#include "io/formats/hdf5/output/object_header.hpp"
#include "io/formats/hdf5/output/result_layout.hpp"
#include "io/formats/hdf5/output/writer.hpp"

namespace refocal::hdf5 {
namespace {

namespace fs = std::filesystem;

/// A compressed chunk cannot be filled in place, so it holds one frame. Smaller ones would gain nothing.
constexpr Index kMinCompressedFrameBytes = 4 * kKiB;
/// HDF5 has no chunks of 4 GiB, and compression may add to one.
constexpr Index kMaxFrameBytes = 3072 * kMiB;

Storage growing_storage(const ArraySpec& spec, std::optional<Codec> codec) {
  const std::optional<std::size_t> axis = growing_axis(spec.shape);
  if (!axis) return Dense{};
  if (!codec || frame_bytes(spec) < kMinCompressedFrameBytes) return Chunked{};
  Shape frame = spec.shape;
  frame[*axis] = 1;
  return Compressed{*codec, frame};
}

Buffer shuffle_and_compress(Codec codec, Index element_bytes, ConstBytes plain, Index& size) {
  const Buffer shuffled = allocate_bytes(std::ssize(plain));
  shuffle_bytes(element_bytes, plain, bytes_of(shuffled));
  Buffer packed = allocate_bytes(max_compressed_bytes(shuffled.bytes()));
  size = static_cast<Index>(compress(codec, bytes_of(shuffled), bytes_of(packed)));
  REFOCAL_CHECK(size > 0);
  return packed;
}

class GrowingFile final : public GrowingFiles {
 public:
  GrowingFile(const fs::path& path, const ResultOrder& order) : name_(order.address.file.string()) {
    const auto& [outputs, readings, provenance] = order.content;
    std::vector<Storage> storage;
    for (const OutputArray& output : outputs) storage.push_back(growing_storage(output.spec, order.form.codec));
    LaidOut laid_out = lay_out(path, order.address, order.content, storage, Growth::endless);
    left_out_ = std::move(laid_out.attributes_left_out);
    end_ = size_ = measured_end_ = laid_out.layout.file_bytes;

    const auto file = platform::File::to_read(path);
    const Shape& places = laid_out.layout.offsets;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const auto* const compressed = std::get_if<Compressed>(&storage[i]);
      add(file, {outputs[i].spec}, places[i], compressed != nullptr ? std::optional(compressed->codec) : std::nullopt);
    }
    for (std::size_t i = 0; i < readings.size(); ++i) add(file, {spec_of(readings[i])}, places[outputs.size() + i]);

    const auto held = lock();
    const Handle result = open_file(path);
    const std::vector<std::string> names = name_outputs(order.address, outputs).datasets;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!has_growing_coordinates(outputs[i])) continue;
      const Handle dataset(H5Dopen2(result, names[i].c_str(), H5P_DEFAULT), "write " + name_);
      const Shape& shape = outputs[i].spec.shape;
      add(file, {.spec = {{0}, {Scalar::float64}}, .coordinates_of = i},
          address_of(open_first_scale(dataset, shape.size(), growing_axis(shape).value_or(0))));
    }
    for (const char* const attribute : {kTakenAttribute, kDroppedAttribute, kClosedAttribute})
      state_offsets_.push_back(find_attribute_value(file, address_of(result), attribute));
  }

  [[nodiscard]] std::vector<GrowingArray> arrays() const override {
    std::vector<GrowingArray> all;
    for (const Dataset& dataset : datasets_) all.push_back(dataset.array);
    return all;
  }

  [[nodiscard]] std::vector<std::string> attributes_left_out() const override { return left_out_; }

  void open(const fs::path& path, bool sync) override {
    file_ = std::make_unique<platform::File>(path, name_);
    file_->keep_writers_out();
    sync_ = sync;
    state_size(false);
  }

  void write(std::size_t array, Index first, std::span<const ConstBytes> chunks, Executor& executor) override {
    Dataset& dataset = datasets_.at(array);
    std::vector<ConstBytes> stored(chunks.begin(), chunks.end());
    std::vector<Buffer> packed(chunks.size());
    if (const std::optional<Codec> codec = dataset.codec) {
      executor.parallel_for(std::ssize(chunks), [&](Index i) {
        Index size = 0;
        packed[i] = shuffle_and_compress(*codec, dataset.array.spec.dtype.bytes(), chunks[i], size);
        stored[i] = bytes_of(packed[i]).first(size);
      });
    }
    const std::lock_guard guard(mutex_);
    for (Index number = first; const ConstBytes bytes : stored) append(dataset, number++, bytes);
  }

  [[nodiscard]] Index chunks_written(std::size_t array) const override {
    const std::optional<ChunkIndex>& index = datasets_.at(array).index;
    return index ? index->count() : 0;
  }

  void publish(const Shape& lengths, const StreamState& state) override {
    if (sync_) file_->sync();
    {
      const std::lock_guard guard(mutex_);
      state_size(state.is_closed);
      for (std::size_t i = 0; i < datasets_.size(); ++i) publish_chunks(datasets_[i], lengths[i]);
    }
    if (sync_) file_->sync();
    for (std::size_t i = 0; i < datasets_.size(); ++i) {
      if (datasets_[i].index) write_number(*file_, datasets_[i].extent_offset, lengths[i]);
    }
    const Shape values{state.taken, state.dropped, state.is_closed ? 1 : 0};
    for (std::size_t i = 0; i < values.size(); ++i) write_number(*file_, state_offsets_[i], values[i]);
    if (sync_) file_->sync();
    if (state.is_closed) file_->close();
  }

 private:
  struct Dataset {
    GrowingArray array;
    std::optional<Codec> codec;
    /// A lone number has no index, and is its own last chunk.
    std::optional<ChunkIndex> index;
    Index last_chunk = 0;
    Index extent_offset = 0;
    Index index_offset = 0;
    bool has_root = false;
  };

  /// `place` is as lay_out gives it.
  void add(const platform::File& file, GrowingArray array, Index place, std::optional<Codec> codec = {}) {
    Dataset& dataset = datasets_.emplace_back(std::move(array), codec, std::nullopt, place);
    const ArraySpec& spec = dataset.array.spec;
    const std::optional<std::size_t> axis = growing_axis(spec.shape);
    if (!axis) return;
    dataset.array.frames_per_chunk = codec ? 1 : growing_chunk(spec)[*axis];
    dataset.index.emplace(spec.rank(), *axis, dataset.array.frames_per_chunk);
    dataset.extent_offset = find_extent(file, place, *axis);
    dataset.index_offset = find_index_address(file, place);
  }

  void append(Dataset& dataset, Index number, ConstBytes bytes) {
    // Writes that cover whole pages spare the system from reading the rest of them.
    constexpr Index kPageBytes = 4096;
    const Index size = std::ssize(bytes);
    if (!dataset.index || number < dataset.index->count()) return file_->write(dataset.last_chunk, bytes.data(), size);
    const Index address = dataset.codec ? end_ : round_up(end_, kPageBytes);
    file_->write(address, bytes.data(), size);
    end_ = address + size;
    dataset.index->add(*file_, {address, size}, end_);
    dataset.last_chunk = address;
  }

  void publish_chunks(Dataset& dataset, Index frames) const {
    if (!dataset.index || frames == 0) return;
    dataset.index->publish(*file_, ceil_div(frames, dataset.array.frames_per_chunk));
    if (!std::exchange(dataset.has_root, true)) write_number(*file_, dataset.index_offset, dataset.index->root());
  }

  /// About what the next two seconds will add.
  Index margin() {
    constexpr double kSecondsAhead = 2;
    constexpr double kSecondsMeasured = 0.1;
    if (const double seconds = now() - measured_time_; seconds >= kSecondsMeasured) {
      const auto added = static_cast<double>(end_ - std::exchange(measured_end_, end_));
      margin_ = std::clamp(static_cast<Index>(added * kSecondsAhead / seconds), kMinMargin, kMaxMargin);
      measured_time_ = now();
    }
    return margin_;
  }

  /// A reader first measures the file, then reads the size that it states, and last a dataset's length. It fails if
  /// one of these exceeds the one before. So the stated size runs a margin ahead of the chunks, and the real size
  /// another ahead of that.
  void state_size(bool is_final) {
    if (is_final) {
      write_number(*file_, kEndOfFileOffset, end_);
      if (sync_) file_->sync();
      return file_->resize(end_);
    }
    const Index ahead = margin();
    if (stated_size_ >= end_ + ahead) return;
    stated_size_ = size_ = std::max(size_, end_);
    write_number(*file_, kEndOfFileOffset, stated_size_);
    for (Index step = ahead; step >= kMiB; step /= 2) {
      try {
        file_->resize(size_ + step);
        size_ += step;
        return;
      } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): a disk that is nearly full has room for less.
      }
    }
  }

  static constexpr Index kMinMargin = 16 * kMiB;
  static constexpr Index kMaxMargin = 1024 * kMiB;

  std::string name_;
  std::vector<std::string> left_out_;
  std::vector<Dataset> datasets_;
  Shape state_offsets_;
  std::unique_ptr<platform::File> file_;
  bool sync_ = true;
  /// It guards the indices and the sizes.
  std::mutex mutex_;
  /// Where the next chunk or node goes.
  Index end_ = 0;
  Index stated_size_ = 0;
  /// The file has at least this size.
  Index size_ = 0;
  Index margin_ = kMinMargin;
  Index measured_end_ = 0;
  double measured_time_ = now();
};

class GrowingHdf5 final : public GrowingFormat {
 public:
  [[nodiscard]] std::string obstacle(const ResultOrder& order) const override {
    if (is_for_matlab(order.address)) return "a MAT file cannot grow; end the name in .h5, which h5read opens";
    for (const OutputArray& output : order.content.outputs) {
      const Index bytes = frame_bytes(output.spec);
      if (bytes > kMaxFrameBytes) return text("a frame of {} is too large for HDF5; write Zarr", format_bytes(bytes));
      if (order.form.codec && &output == order.content.outputs.data() && bytes < kMinCompressedFrameBytes)
        return text("frames of {} bytes are too small to compress one by one; write Zarr, or leave out --compress",
                    bytes);
    }
    return {};
  }

  [[nodiscard]] std::unique_ptr<GrowingFiles> lay_out(const fs::path& path, const ResultOrder& order) const override {
    return std::make_unique<GrowingFile>(path, order);
  }
};

}  // namespace

const GrowingFormat& growing_format() {
  static const GrowingHdf5 format;
  return format;
}

}  // namespace refocal::hdf5
