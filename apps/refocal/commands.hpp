#pragma once

// What each command takes. They report by throwing, and main turns that into a message and an exit status.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apps/refocal/inputs.hpp"
#include "engine/core/share.hpp"
#include "io/checkpoint/resume_policy.hpp"
#include "preview/preview.hpp"
#include "runner/tuner.hpp"

namespace refocal::app {

/// What the command line changes in a pipeline.
struct Overrides {
  /// By key of [engine].
  std::map<std::string, std::optional<std::string>> engine;
  /// Each is KEY=VALUE.
  std::vector<std::string> assignments;
};

struct PlanArguments {
  std::string pipeline;
  /// Only `run` takes several.
  std::vector<std::string> inputs;
  Overrides overrides;
  RawFlags raw;
  bool json = false;
};

/// What only a stream takes.
struct StreamFlags {
  bool follow = false;
  std::optional<double> idle;
  bool drop = false;
  /// Its checkpoints are what readers see, so they come more often than those of other runs.
  double checkpoint = 0.2;
};

struct RunArguments : PlanArguments {
  std::string output;
  ResultForm form;
  std::optional<std::string> preview;
  std::optional<std::string> trace;
  std::optional<Share> shard;
  bool no_mpi = false;
  bool force = false;
  bool resume = false;
  double checkpoint = ResumeRules{}.checkpoint_seconds;
  bool no_sync = false;
  bool no_attributes = false;
  bool quiet = false;
  bool progress_lines = false;
  StreamFlags stream;
};

struct MergeArguments {
  std::string output;
  bool force = false;
  bool no_sync = false;
  bool quiet = false;
};

struct TuneArguments : PlanArguments {
  double seconds = kTuningSeconds;
  bool write = false;
};

struct InfoArguments {
  std::string input;
  RawFlags raw;
  Overrides overrides;
  bool stats = false;
  bool pipeline = false;
};

struct PreviewArguments {
  std::string input;
  RawFlags raw;
  std::string picture;
  View view;
  bool force = false;
};

struct CompareArguments {
  std::string result;
  std::string reference;
  std::optional<double> tolerance;
};

struct DemoArguments {
  std::string folder = "demo";
  std::string scene = "hologram";
  bool list = false;
  Overrides overrides;
};

void run(const RunArguments& arguments);
void merge(const MergeArguments& arguments);
void plan(const PlanArguments& arguments);
void tune(const TuneArguments& arguments);
void info(const InfoArguments& arguments);
void preview(const PreviewArguments& arguments);
/// Whether the error is within the tolerance, if there is one.
bool compare(const CompareArguments& arguments);
/// With an empty type, lists them all.
void describe_stages(const std::string& type);
void demo(const DemoArguments& arguments);

/// Whether every self-test that could run gave the right result.
bool doctor();

/// "--host-memory" for "host_memory".
std::string flag_for(std::string key);

}  // namespace refocal::app
