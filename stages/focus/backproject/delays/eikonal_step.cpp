#include "stages/focus/backproject/delays/eikonal_step.hpp"

#include "engine/backends/cpu/stream.hpp"
#include "engine/core/text.hpp"
#include "ops/stateless_step.hpp"
#include "stages/focus/backproject/delays/eikonal.hpp"
#include "stages/focus/backproject/delays/eikonal_cuda.hpp"

namespace refocal::backproject {
namespace {

/// A node is visited some forty times, and waits for memory at each.
constexpr double kWorkPerNode = 20000;

template <class Real>
void solve_on_cpu(Executor& executor, const EikonalCall<Real>& call) {
  const std::array<int, 3> counts = call.map.grid.counts;
  const auto sweep = [&](int corner, const auto& visit) {
    const auto turned = [&](int axis, int place) {
      return (corner >> axis & 1) != 0 ? counts[axis] - 1 - place : place;
    };
    bool changed = false;
    for (int row = 0; row < counts[0]; ++row) {
      for (int column = 0; column < counts[1]; ++column) {
        for (int depth = 0; depth < counts[2]; ++depth)
          changed |= visit({turned(0, row), turned(1, column), turned(2, depth)});
      }
    }
    return changed;
  };
  executor.parallel_for(call.count, [&](Index element) { Eikonal<Real>(call, element).solve(sweep); });
}

class EikonalStep final : public StatelessStep {
 public:
  EikonalStep(Index elements, bool is_plane, const NodeGrid<double>& grid, double tolerance, Scalar precision)
      : StatelessStep(sign(elements, grid, precision)), is_plane_(is_plane), grid_(grid), tolerance_(tolerance) {}

 private:
  static Signature sign(Index elements, const NodeGrid<double>& grid, Scalar precision) {
    // A GPU gives each element to one multiprocessor.
    constexpr Index kElementsToFill = 128;
    return {.name = text("first arrivals on {} nodes", format_shape(Shape(grid.counts.begin(), grid.counts.end()))),
            .domain = {{.extent = elements, .worthwhile = std::min(elements, kElementsToFill)},
                       {.extent = grid.nodes(), .divisible = false}},
            .inputs = {{{.follows = 0}, {}}, {{}}},
            .outputs = {{{precision}, {0, 1}}},
            .work = kWorkPerNode,
            .is_costly = true};
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      const EikonalCall<Real> call{{narrowed<Real>(grid_), launch.inputs[1].as<Real>()},
                                   launch.inputs[0].as<Element<Real>>(),
                                   launch.domain[0].size,
                                   is_plane_,
                                   static_cast<Real>(tolerance_),
                                   launch.outputs[0].as<Real>()};
      if constexpr (kBuiltWithCuda) {
        if (stream.backend() == Backend::cuda) return solve_eikonal_on_gpu(stream, call);
      }
      dynamic_cast<cpu::Stream&>(stream).post([call](Executor& executor) { solve_on_cpu(executor, call); });
    });
  }

  bool is_plane_;
  NodeGrid<double> grid_;
  double tolerance_;
};

}  // namespace

std::shared_ptr<const Step> make_eikonal(Index elements, bool is_plane, const NodeGrid<double>& grid, double tolerance,
                                         Scalar precision) {
  return std::make_shared<EikonalStep>(elements, is_plane, grid, tolerance, precision);
}

}  // namespace refocal::backproject
