#pragma once

// What every front tells of a job.

#include <nlohmann/json_fwd.hpp>

#include "engine/engine.hpp"
#include "pipeline/lowering.hpp"
#include "pipeline/stage.hpp"

namespace refocal {

using Json = nlohmann::ordered_json;

/// The list is empty unless some axis has coordinates.
Json describe_axes(const std::vector<Axis>& axes);

Json describe_plan(const Lowering& lowering, const Engine& engine, const Plan& plan);

void add_times(Json& description, const RunReport& report);

/// Adds each reading under its name, as nested lists, and its shape under "reading_shapes".
void add_readings(Json& description, const std::vector<Reading>& readings);

/// The text is one line of ASCII.
std::string to_text(const Json& json);

/// Turns what a run has noticed into warnings. If a NaN or Inf has spread, this reads the run's sources a second
/// time, and calls `poll` meanwhile.
std::vector<std::string> explain(const RunReport& report, const Plan& plan, const Lowering& lowering,
                                 const std::vector<Source*>& sources, const Origin& viewer,
                                 const std::function<void()>& poll);

/// The same for a stream, whose frames are gone. Its counts are not exact if chunks may have shared elements.
std::vector<std::string> explain_stream(const Diagnostics& diagnostics, bool is_exact);

}  // namespace refocal
