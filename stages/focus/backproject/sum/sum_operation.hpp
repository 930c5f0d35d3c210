#pragma once

#include "stages/focus/backproject/sum/sum_plan.hpp"

namespace refocal::backproject {

/// The parts of a sum's domain, in their order.
struct SumAxes {
  struct Run {
    std::size_t first;
    std::size_t count;

    [[nodiscard]] std::size_t end() const { return first + count; }
    [[nodiscard]] Index elements(const Shape& tile) const { return element_count(tile, first, end()); }
  };

  Run batch;
  Run kept;
  Run image;
  Run summed;

  SumAxes(const SumSpec& spec, std::size_t image_axes)
      : batch{0, spec.batch_axes()},
        kept{batch.end(), spec.kept_axes},
        image{kept.end(), image_axes},
        summed{image.end(), spec.summed_axes} {}

  [[nodiscard]] Counts counts_of(const Shape& tile) const { return {batch.elements(tile), summed.elements(tile)}; }
};

/// All y, x and z of a grid to which rays are straight. Otherwise they are empty.
using GridCoordinates = std::array<std::vector<double>, 3>;

/// The plan must outlive the operation.
std::unique_ptr<Operation> make_sum_operation(const SumPlan& plan, const SumAxes& axes, const GridCoordinates& grid,
                                              Device& device);

}  // namespace refocal::backproject
