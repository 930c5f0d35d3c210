#include "engine/runtime/stores.hpp"

#include "engine/platform/platform.hpp"
#include "engine/runtime/memory_endpoint.hpp"

namespace refocal {
namespace {

class ChunkedSource final : public Source {
 public:
  explicit ChunkedSource(const ChunkedFile& file) : Source(file.spec()), file_(file) {}

  void read(const Region& part, const Block& into, Executor& executor) override { file_.read(part, into, executor); }
  [[nodiscard]] bool is_concurrent() const override { return true; }

 private:
  ChunkedFile file_;
};

class JoinedSource final : public Source {
 public:
  JoinedSource(const ArraySpec& spec, std::vector<StoredBox> boxes) : Source(spec), boxes_(std::move(boxes)) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    for (const auto& [box, file] : boxes_) {
      if (const Region common = intersect(box, part); !is_empty(common)) file.read(common, into, executor);
    }
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }

 private:
  std::vector<StoredBox> boxes_;
};

class ChunkedSink final : public Sink {
 public:
  explicit ChunkedSink(const ChunkedFile& file) : Sink(file.spec()), file_(file) {}

  void write(const ConstBlock& block, Executor& /*executor*/) override { file_.write(block); }

 private:
  ChunkedFile file_;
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

Store make_file_store(const ChunkedFile& file) {
  return {.source = std::make_shared<ChunkedSource>(file), .sink = std::make_shared<ChunkedSink>(file)};
}

std::shared_ptr<Source> make_joined_source(const ArraySpec& spec, std::vector<StoredBox> boxes) {
  return std::make_shared<JoinedSource>(spec, std::move(boxes));
}

std::shared_ptr<Sink> make_tee(Sink& first, std::shared_ptr<Sink> second) {
  return std::make_shared<Tee>(first, std::move(second));
}

}  // namespace refocal
