#include "engine/runtime/stores.hpp"

#include "engine/platform/platform.hpp"
#include "engine/runtime/file_endpoint.hpp"
#include "engine/runtime/memory_endpoint.hpp"

namespace refocal {
namespace {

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
  const auto file = std::make_shared<const platform::File>(platform::File::scratch(folder));
  return {.source = std::make_shared<FileSource>(spec, file), .sink = std::make_shared<FileSink>(spec, file)};
}

std::shared_ptr<Sink> make_tee(Sink& first, std::shared_ptr<Sink> second) {
  return std::make_shared<Tee>(first, std::move(second));
}

}  // namespace refocal
