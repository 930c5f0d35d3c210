#pragma once

#include "engine/core/array_spec.hpp"
#include "engine/core/executor.hpp"

namespace refocal::median {

/// Filters a padded chunk on all threads, by sliding the window along its longest side. `from` is longer than
/// `outputs` by a side less one along each axis, and `centre` is the offset of a window's own sample from its first.
template <class Real>
void slide_window(Executor& executor, const Shape& outputs, const Shape& sides, Index centre, const Real* from,
                  Real* to, Real threshold);

}  // namespace refocal::median
