#pragma once

// These read and write complex arrays on the host whose real and imaginary parts lie apart. Chunks are interleaved as
// they are staged.

#include "engine/runtime/endpoint.hpp"

namespace refocal {

class SplitSource final : public Source {
 public:
  SplitSource(ArraySpec spec, const void* real, const void* imaginary)
      : Source(std::move(spec)), real_(real), imaginary_(imaginary) {}

  void read(const Region& part, const Block& into, Executor& executor) override;
  [[nodiscard]] bool is_concurrent() const override { return true; }

 private:
  const void* real_;
  const void* imaginary_;
};

class SplitSink final : public Sink {
 public:
  SplitSink(ArraySpec spec, void* real, void* imaginary) : Sink(std::move(spec)), real_(real), imaginary_(imaginary) {}

  void write(const ConstBlock& block, Executor& executor) override;
  [[nodiscard]] bool is_concurrent() const override { return true; }

 private:
  void* real_;
  void* imaginary_;
};

}  // namespace refocal
