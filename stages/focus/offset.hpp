#pragma once

#include "pipeline/graph_builder.hpp"
#include "pipeline/options/options.hpp"

namespace refocal {

/// Brings time samples to the working precision. If they are real, it subtracts each trace's mean, unless `demean` is
/// false. An offset would else be a step at both ends of the record, which has every frequency.
ArrayId prepare_traces(ArrayId traces, const Options& options, GraphBuilder& builder);

}  // namespace refocal
