#pragma once

// A stepped-frequency trace stands for a(t) = sum over n of x[n] exp(2 pi i f[n] t) / N, whose magnitude repeats every
// 1 / step. One period of that is made into time samples, which are migrated as any others.

#include "pipeline/graph_builder.hpp"
#include "stages/focus/stolt/migration.hpp"

namespace refocal::stolt {

class FrequencySamples {
 public:
  /// Throws InputError unless the option `frequency` fits the traces.
  FrequencySamples(const Options& options, const ArraySpec& traces);

  /// One for each sample, evenly spaced through the first period.
  [[nodiscard]] std::vector<double> default_depths(const Medium& medium) const;

  /// The time samples that an image needs. `z` is the option to blame if its depths cannot be told apart.
  [[nodiscard]] Sampling sampling_for(const Scan& scan, const Value& z, std::vector<std::string>& warnings) const;

  /// Adds the step that makes those time samples.
  ArrayId add_time_samples(ArrayId traces, const Sampling& sampling, GraphBuilder& builder) const;

 private:
  [[nodiscard]] double period() const { return 1 / std::abs(step_); }

  Index count_;
  /// The number of time samples in a period.
  Index size_;
  bool is_complex_;
  double first_ = 0;
  /// From each frequency to the next. It may be negative.
  double step_ = 0;
};

}  // namespace refocal::stolt
