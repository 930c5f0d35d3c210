#include "engine/runtime/stores.hpp"

#include "engine/platform/platform.hpp"
#include "engine/runtime/memory_endpoint.hpp"

namespace refocal {
namespace {

using SharedFile = std::shared_ptr<const platform::ScratchFile>;

class FileSource final : public Source {
 public:
  FileSource(ArraySpec spec, SharedFile file) : Source(std::move(spec)), file_(std::move(file)) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    const Runs runs(part, whole(spec().shape), into.region, spec().dtype.bytes());
    executor.parallel_for(runs.count(),
                          [&](Index run) { file_->read(runs[run].from, into.data + runs[run].to, runs.run_bytes()); });
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }

 private:
  SharedFile file_;
};

/// One thread, because file systems let one writer into a file at a time.
class FileSink final : public Sink {
 public:
  FileSink(ArraySpec spec, SharedFile file) : Sink(std::move(spec)), file_(std::move(file)) {}

  void write(const ConstBlock& block, Executor& /*executor*/) override {
    const Runs runs(block.region, block.region, whole(spec().shape), spec().dtype.bytes());
    for (Index run = 0; run < runs.count(); ++run) {
      file_->write(runs[run].to, block.data + runs[run].from, runs.run_bytes());
    }
  }

 private:
  SharedFile file_;
};

class Tee final : public Sink {
 public:
  Tee(Sink& first, std::shared_ptr<Sink> second) : Sink(first.spec()), first_(first), second_(std::move(second)) {}

  void write(const ConstBlock& block, Executor& executor) override {
    first_.write(block, executor);
    second_->write(block, executor);
  }

 private:
  Sink& first_;
  std::shared_ptr<Sink> second_;
};

}  // namespace

Store make_memory_store(const ArraySpec& spec) {
  Buffer memory = platform::allocate_pages(spec.bytes());
  std::byte* const data = memory.data();
  return {std::move(memory), std::make_shared<MemorySource>(spec, data), std::make_shared<MemorySink>(spec, data)};
}

Store make_file_store(const ArraySpec& spec, const std::filesystem::path& folder) {
  const auto file = std::make_shared<const platform::ScratchFile>(folder);
  return {.source = std::make_shared<FileSource>(spec, file), .sink = std::make_shared<FileSink>(spec, file)};
}

std::shared_ptr<Sink> make_tee(Sink& first, std::shared_ptr<Sink> second) {
  return std::make_shared<Tee>(first, std::move(second));
}

}  // namespace refocal
