#pragma once

#include "pipeline/graph_builder.hpp"
#include "stages/focus/sampling.hpp"

namespace refocal {

/// Brings time samples to the working precision. With `demean` it subtracts each trace's baseline, unless that is
/// signal. An offset would else be a step at both ends of the record, which has every frequency.
ArrayId prepare_traces(ArrayId traces, const Sampling& sampling, GraphBuilder& builder);

}  // namespace refocal
