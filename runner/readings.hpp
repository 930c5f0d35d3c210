#pragma once

#include <deque>

#include "engine/runtime/memory_endpoint.hpp"
#include "pipeline/lowering.hpp"

namespace refocal {

/// Takes a run's further results into memory.
class Readings final : public Interface {
 public:
  explicit Readings(const Lowering& lowering) {
    for (const ReadingArray& found : lowering.readings) {
      const ArraySpec& spec = lowering.graph.arrays[found.array];
      readings_.push_back({found.name, found.unit, spec.shape, std::vector<double>(spec.elements())});
    }
    for (Reading& reading : readings_)
      sinks_.emplace_back(ArraySpec{reading.shape, {Scalar::float64}}, reading.values.data());
  }

  [[nodiscard]] std::vector<Sink*> sinks(std::vector<Sink*> outputs) {
    for (MemorySink& sink : sinks_) outputs.push_back(&sink);
    return outputs;
  }

  /// What a job of that graph writes.
  [[nodiscard]] std::vector<Sink*> sinks(Sink& result) {
    std::vector<Sink*> all{&result};
    for (MemorySink& sink : sinks_) all.push_back(&sink);
    return all;
  }

  [[nodiscard]] const std::vector<Reading>& all() const { return readings_; }

 private:
  std::vector<Reading> readings_;
  std::deque<MemorySink> sinks_;
};

}  // namespace refocal
