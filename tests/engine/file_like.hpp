#pragma once

// Endpoints that hide their memory, as files do. Each call goes through a gate's `pass`, which may delay or fail it.

#include "engine/runtime/memory_endpoint.hpp"

namespace refocal::test {

template <class Gate>
class FileLikeSource final : public Source {
 public:
  FileLikeSource(const ArraySpec& spec, const void* data, Gate& gate)
      : Source(spec), memory_(spec, data), gate_(gate) {}
  void read(const Region& part, const Block& into, Executor& executor) override {
    gate_.pass([&] { memory_.read(part, into, executor); });
  }

 private:
  MemorySource memory_;
  Gate& gate_;
};

template <class Gate>
class FileLikeSink final : public Sink {
 public:
  FileLikeSink(const ArraySpec& spec, void* data, Gate& gate) : Sink(spec), memory_(spec, data), gate_(gate) {}
  void write(const ConstBlock& block, Executor& executor) override {
    gate_.pass([&] { memory_.write(block, executor); });
  }

 private:
  MemorySink memory_;
  Gate& gate_;
};

}  // namespace refocal::test
