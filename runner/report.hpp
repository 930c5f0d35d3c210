#pragma once

// What every front tells of a job.

#include <nlohmann/json_fwd.hpp>

#include "engine/engine.hpp"
#include "pipeline/lowering.hpp"
#include "pipeline/stage.hpp"

namespace refocal {

using Json = nlohmann::ordered_json;

Json describe_plan(const Lowering& lowering, const Engine& engine, const Plan& plan);

void add_times(Json& description, const RunReport& report);

/// Each under its name, as nested lists, and with its shape under "reading_shapes".
void add_readings(Json& description, const std::vector<Reading>& readings);

/// On one line, in ASCII.
std::string to_text(const Json& json);

/// Warnings. If a NaN or Inf has spread, this reads the input a second time, calling `poll` meanwhile.
std::vector<std::string> explain(const Diagnostics& diagnostics, Source& input, const Origin& viewer,
                                 const std::function<void()>& poll);

}  // namespace refocal
