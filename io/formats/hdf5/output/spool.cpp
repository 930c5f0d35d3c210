#include "io/formats/hdf5/output/spool.hpp"

#include <atomic>
#include <cstring>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/host_copy.hpp"

namespace refocal::hdf5 {
namespace {

namespace fs = std::filesystem;

struct SpoolEntry {
  Index offset = 0;
  Index bytes = 0;
};

constexpr Index kEntryBytes = sizeof(SpoolEntry);

class Spool final : public Values, Sink {
 public:
  Spool(const ArraySpec& spec, Compressed storage, Address address, fs::path path)
      : Sink(spec),
        storage_(std::move(storage)),
        address_(std::move(address)),
        path_(std::move(path)),
        counts_(tile_counts(spec.shape, storage_.chunk)),
        table_bytes_(element_count(counts_) * kEntryBytes) {}

  void create() override { platform::File::sized(path_, address_.file.string(), table_bytes_).close(); }

  OpenFiles open(const OpenFiles& /*own_files*/, Index /*offset*/) override {
    file_ = std::make_shared<platform::File>(path_, address_.file.string());
    end_ = file_->size();
    if (end_ < table_bytes_) throw RunError(path_.string() + " has been cut short");
    return {file_};
  }

  [[nodiscard]] Sink& sink() override { return *this; }

  void finish(const fs::path& result, const std::function<void()>& poll) override {
    const auto spool = platform::File::to_read(path_);
    add_chunks(result, address_, spec().shape, storage_.chunk, [&](Index number) {
      poll();
      SpoolEntry entry;
      spool.read(number * kEntryBytes, reinterpret_cast<std::byte*>(&entry), kEntryBytes);
      if (entry.offset < table_bytes_ || entry.bytes < 1 || entry.bytes > end_ - entry.offset)
        throw RunError(text("{} is damaged; --force starts the run again", path_.string()));
      Buffer bytes = allocate_bytes(entry.bytes);
      spool.read(entry.offset, bytes.data(), entry.bytes);
      return bytes;
    });
  }

 private:
  void write(const ConstBlock& block, Executor& executor) override {
    const Region chunks = tiles_under(block.region, storage_.chunk);
    executor.parallel_for(element_count(shape_of(chunks)),
                          [&](Index index) { write_chunk(nth_position(chunks, index), block); });
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }

  void write_chunk(const Shape& position, const ConstBlock& block) {
    const Index element_bytes = spec().dtype.bytes();
    const Region box = tile_at(position, storage_.chunk);
    const Region part = intersect(box, block.region);
    REFOCAL_CHECK(part == intersect(box, whole(spec().shape)));
    const Index bytes = element_count(storage_.chunk) * element_bytes;
    const Buffer work = allocate_bytes(max_compressed_bytes(bytes));
    if (part != box) std::memset(work.data(), 0, bytes);
    CallingThread thread;
    host_copy(Runs(part, block.region, box, element_bytes), block.data, work.data(), thread);
    const Buffer shuffled = allocate_bytes(bytes);
    shuffle_bytes(element_bytes, bytes_of(work).first(bytes), bytes_of(shuffled));
    const auto size = static_cast<Index>(compress(storage_.codec, bytes_of(shuffled), bytes_of(work)));
    REFOCAL_CHECK(size > 0);
    const SpoolEntry entry{end_.fetch_add(size), size};
    file_->write(entry.offset, work.data(), size);
    const Index number = offset_in(tile_at(position, Shape(position.size(), 1)), whole(counts_));
    file_->write(number * kEntryBytes, reinterpret_cast<const std::byte*>(&entry), kEntryBytes);
  }

  Compressed storage_;
  Address address_;
  fs::path path_;
  Shape counts_;
  Index table_bytes_;
  std::shared_ptr<platform::File> file_;
  std::atomic<Index> end_ = 0;
};

}  // namespace

std::unique_ptr<Values> make_spool(const ArraySpec& spec, Compressed storage, Address address, fs::path path) {
  return std::make_unique<Spool>(spec, std::move(storage), std::move(address), std::move(path));
}

}  // namespace refocal::hdf5
