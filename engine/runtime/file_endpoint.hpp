#pragma once

// Arrays that lie densely in a file, from `offset` bytes on.

#include <memory>

#include "engine/platform/file.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal {

class FileSource final : public Source {
 public:
  FileSource(ArraySpec spec, std::shared_ptr<const platform::File> file, Index offset = 0)
      : Source(std::move(spec)), file_(std::move(file)), offset_(offset) {}

  void read(const Region& part, const Block& into, Executor& executor) override;
  [[nodiscard]] bool is_concurrent() const override { return true; }

 private:
  std::shared_ptr<const platform::File> file_;
  Index offset_;
};

/// Uses one thread, because file systems let one writer into a file at a time.
class FileSink final : public Sink {
 public:
  FileSink(ArraySpec spec, std::shared_ptr<const platform::File> file, Index offset = 0)
      : Sink(std::move(spec)), file_(std::move(file)), offset_(offset) {}

  void write(const ConstBlock& block, Executor& executor) override;

 private:
  std::shared_ptr<const platform::File> file_;
  Index offset_;
};

}  // namespace refocal
