#pragma once

#include <memory>

#include "engine/platform/file.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// An array that is to lie in a file from `offset` bytes on.
class DenseSink final : public Sink {
 public:
  DenseSink(ArraySpec spec, std::shared_ptr<platform::File> file, Index offset)
      : Sink(std::move(spec)), file_(std::move(file)), offset_(offset) {}

  /// Writes on all threads from now on, if the file system gains by that.
  void use_many_threads() { is_concurrent_ = file_->admit_many_writers(); }

  void write(const ConstBlock& block, Executor& executor) override;
  [[nodiscard]] bool is_concurrent() const override { return is_concurrent_; }

  /// Of the block, only `part`.
  void write(const Region& part, const ConstBlock& block, Executor& executor) const;

 private:
  std::shared_ptr<platform::File> file_;
  Index offset_;
  bool is_concurrent_ = false;
};

}  // namespace refocal
