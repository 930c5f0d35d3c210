#include "tests/engine/stand_in.hpp"

#include <map>

#include "engine/backends/cpu/stream.hpp"
#include "engine/core/error.hpp"

namespace refocal::test {
namespace {

constexpr double kModulus = 1009;

/// Where a block holds a position, which it may have reached by wrapping.
Index offset_of(const Shape& position, const Region& held, const Shape& shape) {
  Index offset = 0;
  for (std::size_t axis = 0; axis < held.size(); ++axis) {
    const Index local = floor_mod(position[axis] - held[axis].begin, shape[axis]);
    REFOCAL_CHECK(local < held[axis].size);
    offset = offset * held[axis].size + local;
  }
  return offset;
}

class StandIn final : public Step {
 public:
  StandIn(Signature signature, std::vector<Shape> input_shapes)
      : Step(std::move(signature)), input_shapes_(std::move(input_shapes)) {}

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& /*device*/) const override {
    return std::make_unique<Prepared>(*this);
  }

  /// Filled with NaN as it runs, which shows if it overlaps an array.
  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override { return element_count(tile); }

  void evaluate(const Launch& launch) const {
    std::ranges::fill(launch.scratch, std::byte{0xFF});
    const Shape extents = signature().extents();
    for (const Block& block : launch.outputs) {
      std::fill_n(block.as<double>(), element_count(shape_of(block.region)), std::nan(""));
    }
    for_each_position(launch.domain, [&](const Shape& point) {
      const double value = value_at(point, launch);
      for (std::size_t i = 0; i < launch.outputs.size(); ++i) {
        const auto& [dtype, axes, accumulation] = signature().outputs[i];
        Shape position;
        Shape shape;
        for (const std::size_t axis : axes) {
          position.push_back(point[axis]);
          shape.push_back(extents[axis]);
        }
        double& total = launch.outputs[i].as<double>()[offset_of(position, launch.outputs[i].region, shape)];
        total = joined(accumulation, total, value + static_cast<double>(i));
      }
    });
  }

 private:
  class Prepared final : public Operation {
   public:
    explicit Prepared(const StandIn& step) : step_(step) {}

    void enqueue(Stream& stream, const Launch& launch) override {
      dynamic_cast<cpu::Stream&>(stream).post([this, launch](Executor& /*executor*/) { step_.evaluate(launch); });
    }

   private:
    const StandIn& step_;
  };

  static double joined(Accumulation accumulation, double total, double value) {
    if (std::isnan(total)) return value;
    if (accumulation == Accumulation::min) return std::min(total, value);
    return accumulation == Accumulation::max ? std::max(total, value) : total + value;
  }

  [[nodiscard]] double value_at(const Shape& point, const Launch& launch) const {
    double value = 0;
    double weight = 0;
    for (std::size_t axis = 0; axis < point.size() && !signature().position_free; ++axis) {
      REFOCAL_CHECK(point[axis] < signature().domain[axis].extent);
      value += ++weight * static_cast<double>(point[axis]);
    }
    for (std::size_t i = 0; i < launch.inputs.size(); ++i) {
      const std::vector<AxisUse>& uses = signature().inputs[i];
      const Shape& shape = input_shapes_[i];
      Region reach = whole(shape);
      for (std::size_t axis = 0; axis < uses.size(); ++axis) {
        const auto& [follows, window] = uses[axis];
        if (follows)
          reach[axis] = {point[*follows] % signature().domain[*follows].extent * window.stride + window.offset,
                         window.taps};
      }
      for_each_position(reach, [&](Shape position) {
        ++weight;
        for (std::size_t axis = 0; axis < uses.size(); ++axis)
          position[axis] = fold(position[axis], shape[axis], uses[axis].window.boundary);
        if (contains(position, kNowhere)) return;
        const double sample = launch.inputs[i].as<double>()[offset_of(position, launch.inputs[i].region, shape)];
        REFOCAL_CHECK(std::isfinite(sample));
        value += weight * sample;
      });
    }
    return std::fmod(value, kModulus);
  }

  std::vector<Shape> input_shapes_;
};

}  // namespace

std::vector<ArrayId> add_stand_in(Graph& graph, Signature signature, const std::vector<ArrayId>& arguments) {
  std::vector<Shape> shapes;
  for (const ArrayId array : arguments) shapes.push_back(graph.arrays[array].shape);
  return graph.add(std::make_shared<StandIn>(std::move(signature), std::move(shapes)), arguments);
}

Signature pointwise(const Shape& shape) { return Signature::elementwise("stand-in", shape, kFloat64); }

Signature windowed(const Shape& shape, std::size_t axis, Window window) {
  Signature signature = pointwise(shape);
  signature.inputs[0][axis].window = window;
  return signature;
}

Signature joining(const Shape& shape, std::size_t inputs) {
  Signature signature = pointwise(shape);
  signature.inputs.resize(inputs, std::vector(signature.inputs[0]));
  return signature;
}

Signature along_whole(const Shape& shape, std::size_t axis) {
  Signature signature = pointwise(shape);
  signature.domain[axis].divisible = false;
  signature.inputs[0][axis].follows.reset();
  return signature;
}

Signature reducing(const Shape& shape, std::vector<std::size_t> kept, Accumulation accumulation) {
  Signature signature = pointwise(shape);
  signature.outputs[0] = {kFloat64, std::move(kept), accumulation};
  return signature;
}

Graph chain(const Shape& input, const std::vector<Signature>& steps) {
  Graph graph;
  graph.outputs = {graph.add_input({input, kFloat64})};
  for (const Signature& step : steps) graph.outputs = add_stand_in(graph, step, graph.outputs);
  return graph;
}

std::vector<Array> evaluate_whole(const Graph& graph, const std::vector<Array>& inputs) {
  std::map<ArrayId, std::vector<std::byte>> stored;
  for (std::size_t i = 0; i < inputs.size(); ++i) stored[graph.inputs[i]] = inputs[i].bytes();
  for (const Node& node : graph.nodes) {
    Launch launch{.domain = whole(node.step->signature().extents())};
    for (const ArrayId array : node.inputs)
      launch.inputs.push_back({stored[array].data(), whole(graph.arrays[array].shape)});
    for (const ArrayId array : node.outputs) {
      stored[array].resize(graph.arrays[array].bytes());
      launch.outputs.push_back({stored[array].data(), whole(graph.arrays[array].shape)});
    }
    dynamic_cast<const StandIn&>(*node.step).evaluate(launch);
  }
  std::vector<Array> outputs;
  for (const ArrayId array : graph.outputs)
    outputs.push_back(Array::from_bytes(graph.arrays[array], stored[array].data()));
  return outputs;
}

}  // namespace refocal::test
