#pragma once

#include "apps/refocal/request.hpp"
#include "runner/report.hpp"

namespace refocal::app {

struct Outcome {
  /// Where each output lies. The main one comes first.
  std::vector<Address> outputs;
  RunReport report;
  std::vector<Reading> readings;
  /// How long it took to flush the result to the disk, after the run.
  double sync_seconds = 0;
  Index ranks = 1;
  std::optional<Share> shard;
};

/// "11.5 GB/s".
std::string format_rate(Index bytes, double seconds);

void say_summary(const Request& request, const Engine& engine, const Plan& plan, const Outcome& outcome,
                 const ResultForm& form);

Json describe_run(const Request& request, const Engine& engine, const Plan& plan, const Outcome& outcome);

}  // namespace refocal::app
