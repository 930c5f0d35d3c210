#include "stages/map/map.hpp"

#include <map>

#include "engine/core/text.hpp"
#include "stages/map/map_kernel.hpp"
#include "stages/map/map_step.hpp"
#include "stages/map/parser.hpp"
#include "stages/map/tokens.hpp"
#include "stages/map/wide_parts.hpp"

namespace refocal {
namespace map {
namespace {

/// Gives the expression's names their meaning, and builds up the program and its arguments.
class Binder final : public Scope {
 public:
  Binder(const Value& expression, Lowering& lowering)
      : expression_(expression), lowering_(lowering), program_{.shape = lowering.spec().shape} {
    add_array("x", lowering.current);
  }

  void add_input(const Value& input, ArrayLoader& loader) {
    if (input.kind == Value::Kind::number) {
      numbers_[input.key] = input.number;
      return;
    }
    const ArraySpec& spec = lowering_.side_inputs.emplace_back(as_source(input, loader))->spec();
    broadcast(input, spec.shape);
    add_array(input.key, lowering_.graph.add_input(spec));
  }

  void add_steps() {
    program_.term = parse(expression_, *this);
    const SplitProgram split = split_off_wide_parts(program_);
    if (lowering_.precision == Scalar::float64 || split.rest.operands.size() > kMostOperands) {
      lowering_.current = lowering_.graph.add(make_step(program_, Scalar::float64), arguments_).front();
      return lowering_.convert();
    }
    for (const Program& part : split.wide_parts) arguments_.push_back(add_step(part, Scalar::float64, false));
    lowering_.current = add_step(split.rest, Scalar::float32, true);
  }

 private:
  /// The step takes only the arrays that the program reads, and x if asked to.
  ArrayId add_step(const Program& program, Scalar precision, bool takes_x) {
    Program reduced{program.term, {}, program.operands, program.shape};
    std::vector<ArrayId> taken;
    for (std::size_t input = 0; input < program.inputs.size(); ++input) {
      const std::size_t slot = std::ranges::find(program.operands, OperandUse{input}) - program.operands.begin();
      if (slot < program.operands.size()) {
        reduced.operands[slot].input = taken.size();
      } else if (input > 0 || !takes_x) {
        continue;
      }
      reduced.inputs.push_back(program.inputs[input]);
      taken.push_back(arguments_[input]);
    }
    return lowering_.graph.add(make_step(std::move(reduced), precision), std::move(taken)).front();
  }

  std::optional<Term> variable(std::string_view name) override {
    if (const auto number = numbers_.find(name); number != numbers_.end()) return Term::constant(number->second);
    const std::size_t input = std::ranges::find(names_, name) - names_.begin();
    if (input == names_.size()) return std::nullopt;
    const ArraySpec& spec = program_.inputs[input];
    // Whether an expression is valid must not depend on the size of x.
    return Term::operand(Op::load, slot_of({.input = input}), spec.dtype.complex, input > 0 && spec.elements() == 1);
  }

  Term index(double axis) override {
    const Value number{
        .kind = Value::Kind::number, .number = axis, .key = "the axis of index", .origin = expression_.origin};
    return Term::operand(Op::index, slot_of({.axis = as_axes(number, program_.shape.size()).front()}), false, false);
  }

  std::size_t slot_of(const OperandUse& use) {
    const std::size_t slot = program_.slot_of(use);
    if (program_.operands.size() > kMostOperands) {
      expression_.fail(text("{} uses more than {} arrays and indices", expression_.key, kMostOperands));
    }
    return slot;
  }

  void add_array(const std::string& name, ArrayId array) {
    names_.push_back(name);
    arguments_.push_back(array);
    program_.inputs.push_back(lowering_.graph.arrays[array]);
  }

  void broadcast(const Value& input, const Shape& shape) {
    Shape joint = program_.shape;
    if (joint.size() < shape.size()) joint.insert(joint.begin(), shape.size() - joint.size(), 1);
    for (std::size_t axis = joint.size() - shape.size(); const Index extent : shape) {
      if (joint[axis] == 1) joint[axis] = extent;
      if (joint[axis++] != extent && extent != 1) {
        input.fail(text("{} is {}, which does not broadcast against {}", input.key, input.origin.show(shape),
                        input.origin.show(program_.shape)));
      }
    }
    program_.shape = std::move(joint);
  }

  const Value& expression_;
  Lowering& lowering_;
  Program program_;
  /// For each of the program's inputs.
  std::vector<std::string> names_;
  std::vector<ArrayId> arguments_;
  std::map<std::string, double, std::less<>> numbers_;
};

void lower_map(const Options& options, ArrayLoader& loader, Lowering& lowering) {
  const std::vector<Token> tokens = tokenise(options["expr"]);
  // The kernel would narrow x too, but would not count what overflows.
  if (lowering.spec().dtype.scalar == Scalar::float64) lowering.convert();
  Binder binder(options["expr"], lowering);
  for (const Value& input : options["inputs"].items) {
    if (input.key == "x") input.fail("x is the stage's own input, so inputs needs another name");
    if (std::ranges::count(tokens, input.key, &Token::text) == 0) {
      input.fail(text("inputs has {}, which expr does not use", input.key));
    }
    binder.add_input(input, loader);
  }
  binder.add_steps();
}

}  // namespace
}  // namespace map

StageType map_stage() {
  using enum Option::Kind;
  return {
      .type = "map",
      .summary = "Evaluates an element-wise expression of x and of other arrays.",
      .options =
          {
              {.name = "expr", .kind = expression, .help = "in MATLAB's element-wise syntax", .required = true},
              {.name = "inputs",
               .kind = arrays,
               .help = "{ name = array, ... }; each is broadcast against the last axes",
               .fallback = Value{},
               .keys = range_keys()},
          },
      .example = "expr = \"gain * abs(x).^2\"\ninputs = { gain = 0.5 }\n",
      .lower = map::lower_map,
  };
}

}  // namespace refocal
