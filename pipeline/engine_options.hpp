#pragma once

#include "engine/settings.hpp"
#include "pipeline/options/options.hpp"

namespace refocal {

/// The keys of [engine]. Each is also a flag of the command.
const OptionTable& engine_options();

EngineSettings read_settings(const Options& engine);

/// Nothing if the input's type decides.
std::optional<Scalar> read_precision(const Options& engine);

}  // namespace refocal
