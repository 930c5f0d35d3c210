#pragma once

#include "engine/graph/term.hpp"

namespace refocal {

/// Pads an axis of `inputs` samples with zeros at its end, transforms it, and keeps its first `outputs` bins.
inline Term framed_transform_term(Term samples, const Term::Transform& transform, Index inputs, Index outputs) {
  if (inputs != transform.size)
    samples = {Term::Reframing{transform.axis, inputs, transform.size}, {std::move(samples)}};
  Term bins{transform, {std::move(samples)}};
  if (outputs == transform.size) return bins;
  return {Term::Reframing{transform.axis, transform.size, outputs}, {std::move(bins)}};
}

}  // namespace refocal
