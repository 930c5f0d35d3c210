#pragma once

#include "engine/core/text.hpp"
#include "engine/graph/term.hpp"

namespace refocal {

/// Completes a formula of a step's first input, whose body is so far that of a function of one scalar `x`. It is
/// applied to the real part and to any imaginary part.
inline Term by_parts(Term::Formula formula, DType stored) {
  const char* const result = stored.complex           ? "{part(x0.re), part(x0.im)}"
                             : formula.result.complex ? "{part(x0), 0}"
                                                      : "part(x0)";
  formula.body = text("const auto part = [&](auto x) {{ {} }};\nreturn {};", formula.body, result);
  return {std::move(formula), {Term::input(0, stored)}};
}

}  // namespace refocal
