#pragma once

#include "apps/refocal/request.hpp"
#include "io/address.hpp"

namespace refocal::app {

struct Outcome {
  Address output;
  RunReport report;
  std::vector<Reading> readings;
  /// Flushing the result to the disk, after the run.
  double sync_seconds = 0;
};

/// "11.5 GB/s".
std::string format_rate(Index bytes, double seconds);

void say_summary(const Request& request, const Engine& engine, const Plan& plan, const Outcome& outcome);

/// `outcome` is null for a plan that has not run.
void say_json(const Request& request, const Engine& engine, const Plan& plan, const Outcome* outcome);

}  // namespace refocal::app
