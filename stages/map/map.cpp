#include "stages/map/map.hpp"

#include <map>

#include "engine/core/text.hpp"
#include "engine/live/flow.hpp"
#include "pipeline/endless_axis.hpp"
#include "pipeline/options/expression_tokens.hpp"
#include "stages/map/counters.hpp"
#include "stages/map/map_call.hpp"
#include "stages/map/map_step.hpp"
#include "stages/map/parser.hpp"
#include "stages/map/wide_parts.hpp"

namespace refocal {
namespace map {
namespace {

/// Gives the expression's names their meaning, and builds up the program and its arguments.
class Binder final : public Symbols {
 public:
  /// The first array is x, unless the expression is of other variables alone.
  Binder(const Value& expression, const std::string& name, ArrayId first, GraphBuilder& builder)
      : expression_(expression), builder_(builder), program_{.shape = builder.graph.arrays[first].shape} {
    add_array(name, first);
  }

  void add_variable(const std::string& name, ArrayId array) {
    broadcast({.key = name, .origin = expression_.origin}, array);
    add_array(name, array);
  }

  void add_input(const Value& input) {
    if (input.kind == Value::Kind::number) {
      numbers_[input.key] = input.number;
      return;
    }
    const ReadingArray* const reading = builder_.scope.use_reading(input);
    const ArrayId array =
        reading != nullptr ? reading->array : builder_.add_side_input(as_source(input, builder_.loader));
    broadcast(input, array);
    add_array(input.key, array);
  }

  /// Returns the result. `axes` line up with its last ones.
  ArrayId add_steps(std::span<const Axis> axes) {
    axes_ = axes;
    program_.expression = parse(expression_, *this);
    if (is_positional_) {
      // A part without x would have no frames to keep step with, so all of it stays together.
      const ArrayId result = builder_.apply(make_step(program_, Scalar::float64), arguments_);
      mark_positional(builder_.graph.nodes.size() - 1, builder_);
      return builder_.to_working(result);
    }
    const SplitProgram split = split_off_wide_parts(program_);
    if (builder_.precision == Scalar::float64 || split.rest.operands.size() > kMaxOperands)
      return builder_.to_working(builder_.apply(make_step(program_, Scalar::float64), arguments_));
    for (const Program& part : split.wide_parts) arguments_.push_back(add_step(part, Scalar::float64, false));
    return add_step(split.rest, Scalar::float32, true);
  }

 private:
  /// The step takes only the arrays that the program reads, and x if asked to.
  ArrayId add_step(const Program& program, Scalar precision, bool takes_x) {
    Program reduced{program.expression, {}, program.operands, program.shape};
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
    return builder_.graph.add(make_step(std::move(reduced), precision), std::move(taken)).front();
  }

  std::optional<Fragment> variable(std::string_view name) override {
    if (const auto number = numbers_.find(name); number != numbers_.end()) return Fragment::constant(number->second);
    const std::size_t input = input_named(name);
    if (input == names_.size()) return std::nullopt;
    const ArraySpec& spec = program_.inputs[input];
    // Whether an expression is valid must not depend on the size of x.
    return Fragment::operand(Op::load, slot_of({.input = input}), spec.dtype.complex,
                             name != "x" && spec.elements() == 1);
  }

  Fragment index(double number) override {
    const std::size_t axis = axis_for("index", number);
    is_positional_ = is_positional_ || is_endless(axis);
    return Fragment::operand(Op::index, slot_of({.axis = axis}), false, false);
  }

  Fragment size(double number) override {
    const std::size_t axis = axis_for("size", number);
    if (is_endless(axis))
      throw NeedsTheEnd("asks for the stream's size, and a stream has no end; write a number instead");
    return Fragment::constant(static_cast<double>(program_.shape[axis]));
  }

  /// The coordinates become a further array, under a name that no variable can have.
  Fragment coordinate(double number) override {
    const std::size_t axis = axis_for("coordinate", number);
    const std::string name = text("coordinate({})", axis);
    if (!contains(names_, name)) {
      Shape shape(program_.shape.size() - axis, 1);
      shape.front() = program_.shape[axis];
      const Axis known = shape.size() <= axes_.size() ? axes_[axes_.size() - shape.size()] : Axis{};
      if (is_endless(axis) && known.is_known()) {
        const Fragment step = Fragment::constant(known.coordinates[1] - known.coordinates[0]);
        return apply(Op::add, Fragment::constant(known.coordinates[0]), apply(Op::multiply, index(number), step));
      }
      if (std::ssize(known.coordinates) != shape.front()) {
        expression_.fail(
            text("{} asks for the coordinates of an axis that has none; index gives positions without them",
                 expression_.key));
      }
      add_array(name, builder_.add_constant({shape, {Scalar::float64}}, known.coordinates));
    }
    return Fragment::operand(Op::load, slot_of({.input = input_named(name)}), false, false);
  }

  [[nodiscard]] bool is_endless(std::size_t axis) const {
    return std::ranges::any_of(arguments_, [&](ArrayId array) {
      const std::optional<std::size_t> own = endless_axis(array, builder_);
      return own && *own + program_.shape.size() - builder_.spec(array).rank() == axis;
    });
  }

  [[nodiscard]] std::size_t input_named(std::string_view name) const {
    return std::ranges::find(names_, name) - names_.begin();
  }

  [[nodiscard]] std::size_t axis_for(std::string_view function, double axis) const {
    const Value number{.kind = Value::Kind::number,
                       .number = axis,
                       .key = text("the axis of {}", function),
                       .origin = expression_.origin};
    return as_axes(number, program_.shape.size()).front();
  }

  std::size_t slot_of(const OperandUse& use) {
    const std::size_t slot = program_.slot_of(use);
    if (program_.operands.size() > kMaxOperands) {
      expression_.fail(text("{} uses more than {} arrays and indices", expression_.key, kMaxOperands));
    }
    return slot;
  }

  void add_array(const std::string& name, ArrayId array) {
    names_.push_back(name);
    arguments_.push_back(array);
    program_.inputs.push_back(builder_.graph.arrays[array]);
  }

  void broadcast(const Value& input, ArrayId array) {
    const Shape& shape = builder_.graph.arrays[array].shape;
    Shape joint = program_.shape;
    if (joint.size() < shape.size()) joint.insert(joint.begin(), shape.size() - joint.size(), 1);
    for (std::size_t axis = joint.size() - shape.size(); const Index extent : shape) {
      if (joint[axis] == 1) joint[axis] = extent;
      const std::size_t from_end = joint.size() - axis;
      if (joint[axis++] == extent || extent == 1) continue;
      if (endless_axis(array, builder_) == shape.size() - from_end && is_endless(program_.shape.size() - from_end)) {
        input.fail(text("{} has more or fewer of the stream's frames than {}; select equally many for both", input.key,
                        names_.front()));
      }
      input.fail(text("{} is {}, which does not broadcast against {}{}", input.key, input.origin.show(shape),
                      input.origin.show(program_.shape), advice_on(shape)));
    }
    program_.shape = std::move(joint);
  }

  /// A value for each frame has the frames' axes, and lacks those that a reduction has dropped.
  [[nodiscard]] const char* advice_on(const Shape& shape) const {
    const auto [own, other] = std::ranges::mismatch(shape, program_.shape);
    return own == shape.end() || other == program_.shape.end() ? "; keepdims keeps the axes of a reduce in place" : "";
  }

  const Value& expression_;
  GraphBuilder& builder_;
  Program program_;
  std::span<const Axis> axes_;
  /// For each of the program's inputs.
  std::vector<std::string> names_;
  std::vector<ArrayId> arguments_;
  std::map<std::string, double, std::less<>> numbers_;
  /// Whether it asks where a frame lies in a stream.
  bool is_positional_ = false;
};

/// The inputs and earlier stages that the expression names. The stage's own `inputs` hide those of the same name.
std::vector<const Scope::Entry*> find_variables(const std::vector<Token>& tokens, const Value& inputs, Scope& scope) {
  std::vector<const Scope::Entry*> found;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const bool is_free =
        tokens[i].kind == Token::Kind::name && tokens[i + 1].text != "(" && inputs.find(tokens[i].text) == nullptr;
    const Scope::Entry* const entry = is_free ? scope.use(tokens[i].text) : nullptr;
    if (entry != nullptr && !contains(found, entry)) found.push_back(entry);
  }
  return found;
}

bool run_opposite_ways(const std::vector<double>& a, const std::vector<double>& b) {
  return a.size() > 1 && a.size() == b.size() && (a.back() - a.front()) * (b.back() - b.front()) < 0;
}

/// An axis of which nothing is known takes the name and the coordinates that another operand has for it.
void merge_axes(std::vector<Axis>& axes, const Scope::Entry& operand, const Value& expression, GraphBuilder& builder) {
  const std::vector<Axis>& other = operand.variable.axes;
  if (axes.size() < other.size()) axes.insert(axes.begin(), other.size() - axes.size(), Axis{});
  for (auto axis = axes.end() - std::ssize(other); const Axis& known : other) {
    if (run_opposite_ways(axis->coordinates, known.coordinates)) {
      builder.warnings.push_back(expression.located(
          text("the axis {} of {} runs against that of the other arrays, and map joins them by position", known.name,
               operand.name)));
    }
    if (known.coordinates.size() > axis->coordinates.size()) *axis = known;
    ++axis;
  }
}

StageResult lower_map(const Variable& input, const Options& options, GraphBuilder& builder) {
  const std::vector<Token> tokens = tokenise(options["expr"]);
  const std::vector<const Scope::Entry*> variables = find_variables(tokens, options["inputs"], builder.scope);
  const bool takes_x = variables.empty() || std::ranges::count(tokens, "x", &Token::text) > 0;
  Variable first = takes_x ? input : variables.front()->variable;
  // As in NumPy, a join has the precision of its widest operand, wherever that stands in the expression.
  builder.choose_precision_for(first.array);
  for (const Scope::Entry* entry : variables) {
    if (builder.precision != Scalar::float64) builder.choose_precision_for(entry->variable.array);
  }
  // The kernel would narrow x too, but would not count what overflows.
  if (builder.spec(first.array).dtype.scalar == Scalar::float64) first.array = builder.to_working(first.array);
  Binder binder(options["expr"], takes_x ? "x" : variables.front()->name, first.array, builder);
  for (const Scope::Entry* entry : std::span(variables).subspan(takes_x ? 0 : 1)) {
    binder.add_variable(entry->name, entry->variable.array);
    merge_axes(first.axes, *entry, options["expr"], builder);
  }
  for (const Value& further : options["inputs"].items) {
    if (further.key == "x") further.fail("x is the stage's own input, so inputs needs another name");
    if (std::ranges::count(tokens, further.key, &Token::text) == 0)
      further.fail(text("inputs has {}, which expr does not use", further.key));
    binder.add_input(further);
  }
  return {binder.add_steps(first.axes), first.axes};
}

}  // namespace
}  // namespace map

StageType map_stage() {
  using enum Option::Kind;
  const std::string language =
      "The operators are `+ - .* ./ .\\ .^ < <= > >= == ~= & | ~`, and `* / \\ ^` with numbers. The functions are "
      "`abs real imag conj angle complex sqrt exp log log10 sin cos tan tanh atan2 floor ceil round mod sign isnan min "
      "max`, and `where(c, a, b)` is a where c is not 0, and else b. Real arguments give real results: for "
      "the root of a negative number, write `sqrt(complex(x))`. ";
  return {
      .type = "map",
      .group = "Arithmetic and conversion",
      .summary = "Computes a formula for each element, from the input x and any other arrays.",
      .help = language +
              "`index(k)` is the element's position along axis k, from 0, `coordinate(k)` its coordinate there, and "
              "`size(k)` the axis's length.",
      .matlab_help = language +
                     "`index(d)` is the element's subscript along dimension d, `coordinate(d)` its coordinate there, "
                     "and `size(d)` the dimension's length.",
      .input = "any array, which the formula calls x",
      .result = "of the shape that all arrays in the formula have together",
      .counters = {{kNotReal, "NaN",
                    "map made {} from roots, powers or logarithms of negative numbers; for a complex result, write "
                    "sqrt(complex(x)) and the like"}},
      .options =
          {
              {.name = "expr",
               .kind = expression,
               .help = "the formula, written with MATLAB's element-wise operators",
               .required = true},
              {.name = "inputs",
               .kind = arrays,
               .help = "other variables for the formula, as `{ name = value }`. A value is a number, an "
                       "[array](../pipeline.md#arrays-in-options) or an earlier stage's "
                       "[measurement](../pipeline.md#using-what-a-stage-has-measured). Arrays line up with the last "
                       "axes of x, as in NumPy's broadcasting",
               .matlab_help = "other variables for the formula, as `{ name = value }`. A value is a number, an array "
                              "or an earlier stage's measurement. Sizes expand as in MATLAB",
               .fallback = Value{},
               .keys = range_keys(),
               .takes_reading = true},
          },
      .positional = {"expr"},
      .example = {"expr = \"gain * abs(x).^2\"\ninputs = { gain = 0.5 }\n"},
      .see_also = {"cast", "cuda"},
      .lower = map::lower_map,
  };
}

}  // namespace refocal
