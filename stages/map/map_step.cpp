#include "stages/map/map_step.hpp"

#include <algorithm>

#include "engine/backends/cpu/stream.hpp"
#include "engine/backends/cuda/for_each_row.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "ops/device_counter.hpp"
#include "stages/map/counters.hpp"
#include "stages/map/map_cpu.hpp"
#include "stages/map/map_kernel.hpp"
#include "stages/map/translation.hpp"

namespace refocal::map {
namespace {

/// One of the kernel's loops, with each operand's stride along it.
struct Loop {
  Index extent = 1;
  Shape strides;
};

/// Lists the loops, fastest first. Neighbouring axes share a loop if every operand runs through them evenly, which
/// keeps rows long. `input_shapes` has the shape of each input's part of the tile.
std::vector<Loop> loops_over(const Program& program, const Shape& tile, const std::vector<Shape>& input_shapes) {
  std::vector<Loop> loops;
  for (std::size_t back = 1; back <= tile.size(); ++back) {
    const std::size_t axis = tile.size() - back;
    if (tile[axis] == 1) continue;
    Loop loop{.extent = tile[axis]};
    bool continues = !loops.empty();
    for (const OperandUse& operand : program.operands) {
      Index stride = operand.axis == axis ? 1 : 0;
      if (operand.input) {
        const Shape& shape = input_shapes[*operand.input];
        const bool varies = back <= shape.size() && shape[shape.size() - back] != 1;
        stride = varies ? element_count(shape, shape.size() - back + 1, shape.size()) : 0;
      }
      continues = continues && stride == loops.back().strides[loop.strides.size()] * loops.back().extent;
      loop.strides.push_back(stride);
    }
    if (continues) {
      loops.back().extent *= loop.extent;
    } else {
      loops.push_back(std::move(loop));
    }
  }
  return loops;
}

class MapOperation final : public Operation {
 public:
  MapOperation(const Program& program, Scalar precision, Device& device)
      : program_(program), precision_(precision), code_(device.upload(program.expression.code)), not_real_(device) {}

  void enqueue(Stream& stream, const Launch& launch) override {
    visit_precision(precision_, [&]<class Real>(Real) {
      const MapCall<Real> call = bind<Real>(launch);
      const Index rows = element_count(shape_of(launch.domain)) / call.extents[0];
      if constexpr (kBuiltWithCuda) {
        if (stream.backend() == Backend::cuda)
          return cuda::for_each_row(stream, rows, call.extents[0], MapKernel<Real>{call});
      }
      dynamic_cast<cpu::Stream&>(stream).post(
          [call, rows](Executor& executor) { interpret_on_cpu(executor, call, rows); });
    });
  }

  void conclude(Diagnostics& diagnostics) override { diagnostics.add(kNotReal, not_real_.take()); }

 private:
  template <class Real>
  [[nodiscard]] MapCall<Real> bind(const Launch& launch) const {
    MapCall<Real> call{.program = code_.as<Instruction>(),
                       .instructions = std::ssize(program_.expression.code),
                       .extents = {1},
                       .results = launch.outputs[0].as<Real>(),
                       .complex = program_.expression.complex,
                       .not_real = not_real_.address()};
    for (std::size_t slot = 0; slot < program_.operands.size(); ++slot) {
      const auto& [input, axis] = program_.operands[slot];
      call.operands.at(slot) = input ? Operand{launch.inputs[*input].data, program_.inputs[*input].dtype}
                                     : Operand{.first = launch.domain[axis].begin};
    }
    std::vector<Shape> input_shapes;
    for (const ConstBlock& block : launch.inputs) input_shapes.push_back(shape_of(block.region));
    const std::vector<Loop> loops = loops_over(program_, shape_of(launch.domain), input_shapes);
    for (std::size_t loop = 0; loop < loops.size(); ++loop) {
      call.extents.at(loop) = loops[loop].extent;
      for (std::size_t slot = 0; slot < program_.operands.size(); ++slot) {
        call.operands[slot].strides[loop] = loops[loop].strides[slot];
      }
    }
    return call;
  }

  const Program& program_;
  Scalar precision_;
  Buffer code_;
  DeviceCounter not_real_;
};

class MapStep final : public Step {
 public:
  MapStep(Signature signature, Program program) : Step(std::move(signature)), program_(std::move(program)) {}

  [[nodiscard]] Index constant_bytes() const override {
    return kBufferAlignment +
           round_up(std::ssize(program_.expression.code) * Index{sizeof(Instruction)}, kBufferAlignment);
  }

  [[nodiscard]] std::optional<Term> term() const override {
    return translate(program_, signature().outputs[0].dtype.scalar);
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<MapOperation>(program_, signature().outputs[0].dtype.scalar, device);
  }

 private:
  Program program_;
};

}  // namespace

std::size_t Program::slot_of(const OperandUse& use) {
  if (std::ranges::count(operands, use) == 0) operands.push_back(use);
  return std::ranges::find(operands, use) - operands.begin();
}

std::shared_ptr<const Step> make_step(Program program, Scalar precision) {
  REFOCAL_CHECK(program.operands.size() <= kMaxOperands);
  std::vector<Shape> shapes;
  for (const ArraySpec& input : program.inputs) shapes.push_back(input.shape);
  // No part of the array needs more loops than all of it.
  if (loops_over(program, program.shape, shapes).size() > kMaxLoops) {
    throw InputError(text("map can broadcast in at most {} different ways along the axes", kMaxLoops));
  }
  Signature signature = Signature::elementwise("map", program.shape, {precision, program.expression.complex});
  signature.inputs.clear();
  for (const Shape& shape : shapes) {
    std::vector<AxisUse>& uses = signature.inputs.emplace_back();
    for (std::size_t axis = program.shape.size() - shape.size(); const Index extent : shape) {
      uses.push_back(extent == program.shape[axis] ? AxisUse{.follows = axis} : AxisUse{});
      ++axis;
    }
  }
  signature.position_free =
      std::ranges::all_of(program.operands, [](const OperandUse& use) { return use.input.has_value(); });
  return std::make_shared<MapStep>(std::move(signature), std::move(program));
}

}  // namespace refocal::map
