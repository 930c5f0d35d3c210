#pragma once

#include "engine/graph/term.hpp"
#include "ops/counters.hpp"

namespace refocal {

/// Passes complex values on, and reports any NaN or Inf among them as spread by a transform.
inline Term checked_spectrum(Term values, Scalar precision) {
  return {Term::Formula{.result = {precision, true},
                        .body = "count0 = isfinite(x0.re) & isfinite(x0.im) ? count0 : 1;\nreturn x0;",
                        .counters = {kSpreadNonFinite}},
          {std::move(values)}};
}

/// Multiplies a spectrum by gains, and checks it.
inline Term filtered_spectrum(Term spectrum, Term gains, Scalar precision) {
  return {Term::Formula{.result = {precision, true}, .body = "return x0 * x1;", .size = 4},
          {checked_spectrum(std::move(spectrum), precision), std::move(gains)}};
}

}  // namespace refocal
