// A term is cut at its transforms into sections. Each becomes a lambda that loads its operands at some places of a
// line, and applies its formulas there. The last section also stores. The headers in kernels/ do the rest.

#include "engine/fusion/generator.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "engine/core/text.hpp"
#include "engine/fusion/type_name.hpp"

namespace refocal {
namespace {

using Kind = KernelArgument::Kind;

constexpr std::string_view kCommonHeaders =
#include "fusion_common.inc"
    ;
constexpr std::string_view kPackHeaders =
#include "fusion_pack.inc"
    ;
constexpr std::string_view kTransformHeaders =
#include "fusion_transform.inc"
    ;

constexpr Index kPackThreads = 128;
constexpr Index kPackSamples = 4;

std::string padding_type(const Term::Reframing& padding) {
  return text("Padding<{}, {}, Boundary{{{}}}>", padding.inputs, padding.offset, static_cast<int>(padding.boundary));
}

class Generator {
 public:
  Generator(const Term& term, const KernelLayout& layout, const Signature& signature)
      : term_(term), layout_(layout), result_type_(signature.outputs[0].dtype) {
    std::optional<std::size_t> transformed;
    if (layout.fft) transformed = transform(0).axis;
    kernel_.loops = loops_of(term, signature, transformed);
    output_.source = signature.inputs.size();
    for (std::size_t axis = 0; axis < signature.domain.size(); ++axis)
      output_.axes.push_back(signature.domain[axis].extent == 1 ? std::nullopt : std::optional(axis));
  }

  GeneratedKernel write() {
    const std::string body = layout_.fft ? transforming_body(*layout_.fft) : elementwise_body();
    const std::string totals = word({Kind::counters});
    std::string& source = kernel_.source = kCommonHeaders;
    source += layout_.fft ? kTransformHeaders : kPackHeaders;
    for (const std::string_view header : headers_) source += header;
    source += "namespace refocal::fusion {\n" + functions_;
    source += text("extern \"C\" __global__ void __launch_bounds__({}, {}) fused(const std::array<Word, {}> w) {{\n",
                   kernel_.threads_per_block, layout_.fft ? layout_.fft->resident_blocks : 1, kernel_.arguments.size());
    source += text("std::array<unsigned, {}> counts{{}};\n{}report(counts, {}.address);\n}}\n}}\n",
                   std::max<std::size_t>(kernel_.counters.size(), 1), body, totals);
    return std::move(kernel_);
  }

 private:
  [[nodiscard]] const Term::Transform& transform(std::size_t which) const {
    return *layout_.transforms.at(which)->as<Term::Transform>();
  }

  std::string word(const KernelArgument& argument) {
    kernel_.arguments.push_back(argument);
    return text("w[{}]", kernel_.arguments.size() - 1);
  }

  std::string integer(const KernelArgument& argument) { return word(argument) + ".index"; }

  /// Declares `item`, from its number within the block.
  std::string find_item(std::string_view in_block) {
    return text("const Index block = block_in_domain({});\nif (block < 0) return;\nIndex item = block * {} + {};\n",
                integer({Kind::period}), kernel_.items_per_block, in_block);
  }

  /// Declares i1, i2 and so on: the line's index in each loop that counts lines.
  std::string find_line() {
    std::string code;
    for (std::size_t loop = 1; loop < kernel_.loops.size(); ++loop) {
      const bool is_slowest = loop + 1 == kernel_.loops.size();
      code += text("const Index i{} = {};\n", loop,
                   is_slowest ? "item" : text("take_digit(item, {})", integer({Kind::extent, loop})));
    }
    return code;
  }

  std::string elementwise_body() {
    kernel_.threads_per_block = kernel_.items_per_block = kPackThreads;
    kernel_.samples_per_item = kPackSamples;
    std::string code = find_item("threadIdx.x");
    code += text("if (item >= {}) return;\n", integer({Kind::items}));
    code += text("const Index pack = {};\n",
                 kernel_.loops.size() == 1 ? "item" : text("take_digit(item, {})", integer({Kind::items_per_line})));
    code += find_line();
    const std::string length = integer({Kind::extent, 0});
    return code + text("run_pack<{0}>(pack * {0}, {1}, [&](const auto& places) {{\n{2}}});\n", kPackSamples, length,
                       last_section());
  }

  std::string transforming_body(const FftShape& fft) {
    kernel_.items_per_block = fft.lines;
    kernel_.threads_per_block = fft.lines * fft.threads_per_line;
    std::string code = text("using Fft = LineFft<{}, {}, {}, {}", type_name({transform(0).precision}), fft.lines,
                            fft.threads_per_line, layout_.line_order != LineOrder::contiguous);
    for (const Index radix : fft.radices) code += text(", {}", radix);
    code += ">;\n" + find_item("Fft::line()");
    // A block that has one line can leave as a whole, which spares each pass a test.
    const std::string has_line = "item < " + integer({Kind::items});
    code += fft.lines == 1 ? text("if (!({})) return;\nconst Fft fft(true);\n", has_line)
                           : text("const Fft fft({});\n", has_line);
    code += find_line();

    std::vector<std::string> sections;
    for (std::size_t which = 0; which < layout_.transforms.size(); ++which) {
      const std::string value = expression(layout_.transforms[which]->arguments.front());
      sections.push_back(for_each_place("values", transform(which).inverse ? "conjugate(" + value + ")" : value));
    }
    sections.push_back(last_section());
    for (std::string& section : sections) section = text("[&](const auto& places, auto& values) {{\n{}}}", section);
    const Term::Reframing whole{.inputs = transform(0).size, .outputs = transform(0).size};
    const Term::Reframing cropping = layout_.cropping.value_or(whole);
    return code + text("fft.{}<{}, Cropping<{}, {}, {}>>({});\n", sections.size() == 2 ? "once" : "twice",
                       padding_type(layout_.padding.value_or(whole)), whole.inputs, cropping.outputs,
                       floor_mod(cropping.offset, whole.inputs), join(sections));
  }

  std::string last_section() {
    const std::string type = type_name(result_type_);
    const std::string code = for_each_place("results", expression(term_));
    return text("auto results = room_for<{}>(places);\n{}store(places, {}, results);\n", type, code,
                along_line(output_, type, true));
  }

  /// Loads what the expressions since the last call read, and then sets each of `target` to `value`.
  std::string for_each_place(std::string_view target, std::string_view value) {
    return text("{}#pragma unroll\nfor (int i = 0; i < places.kCount; ++i) if (places.has(i)) {}[i] = {};\n",
                std::exchange(loads_, {}), target, value);
  }

  /// An expression for the term's element at place i. An input is read through `gather`, unless that is null.
  std::string expression(const Term& term, const Term::Reframing* gather = nullptr) {
    if (const auto* const formula = term.as<Term::Formula>()) return call(*formula, term.arguments);
    if (const auto* const reframing = term.as<Term::Reframing>())
      return expression(term.arguments.front(), std::ranges::count(layout_.gathers, &term) > 0 ? reframing : nullptr);
    if (const auto* const earlier = term.as<Term::Transform>())
      return earlier->inverse ? "conjugate(values[i])" : "values[i]";
    const auto* const input = term.as<Term::Input>();
    const std::string operand =
        input != nullptr ? along_line(*input, "const " + type_name(input->dtype.value_or(DType{})), false, gather)
                         : along_line(*term.as<Term::Position>());
    loads_ += text("const auto operand{} = load(places, {});\n", operands_, operand);
    return text("operand{}[i]", operands_++);
  }

  std::string along_line(const Term::Input& array, std::string_view type, bool is_written,
                         const Term::Reframing* gather = nullptr) {
    std::string first = text("static_cast<{}*>({}.address)", type, word({Kind::address, array.source}));
    const auto is_fastest = [&](std::size_t axis) {
      return std::ranges::all_of(std::span(array.axes).subspan(axis + 1), [](auto later) { return !later; });
    };
    for (std::size_t loop = 1; loop < kernel_.loops.size(); ++loop) {
      const std::optional<std::size_t> axis = kernel_.loops[loop].axis_of(array);
      if (axis && gather != nullptr && *axis == gather->axis) {
        first += text(" + {}::position(i{})", padding_type(*gather), loop);
      } else if (axis) {
        first += text(" + i{}{}", loop, is_fastest(*axis) ? "" : " * " + integer({Kind::stride, array.source, *axis}));
      }
    }
    const std::optional<std::size_t> axis = kernel_.loops.front().axis_of(array);
    if (!axis && !is_written) return text("Uniform{{*({})}}", first);
    if (gather != nullptr && axis == gather->axis)
      return text("Gathered<{}, {}>{{{}}}", type, padding_type(*gather), first);
    if (!axis || is_fastest(*axis)) return text("Contiguous<{}>{{{}}}", type, first);
    return text("Strided<{}>{{{}, {}}}", type, first, integer({Kind::stride, array.source, *axis}));
  }

  std::string along_line(const Term::Position& position) {
    const std::size_t loop = std::ranges::find(kernel_.loops, position.axis, &KernelLoop::last) - kernel_.loops.begin();
    const std::string begin = integer({.kind = Kind::begin, .axis = position.axis});
    if (loop == 0) return text("Position{{{}}}", begin);
    return loop < kernel_.loops.size() ? text("Uniform{{{} + i{}}}", begin, loop) : text("Uniform{{{}}}", begin);
  }

  /// Defines a function for the formula, and returns a call of it.
  std::string call(const Term::Formula& formula, const std::vector<Term>& arguments) {
    std::vector<std::string> parameters;
    std::vector<std::string> values;
    for (const Term& argument : arguments) {
      parameters.push_back(text("const auto x{}", values.size()));
      values.push_back(expression(argument));
    }
    const bool is_double = formula.result.scalar == Scalar::float64;
    parameters.push_back(text("const Numbers<{}> numbers", is_double ? "double" : "float"));
    values.push_back(text("{{w.elements + {}}}", kernel_.arguments.size()));
    for (const double number : formula.numbers) {
      word({.bits = is_double ? std::bit_cast<std::uint64_t>(number)
                              : std::bit_cast<std::uint32_t>(static_cast<float>(number))});
    }
    for (std::size_t i = 0; i < formula.counters.size(); ++i) {
      parameters.push_back(text("unsigned& count{}", i));
      values.push_back(text("counts[{}]", place_in(kernel_.counters, formula.counters[i])));
    }
    for (const std::string_view header : formula.headers) place_in(headers_, header);
    functions_ += text("__device__ __forceinline__ {} formula{}({}) {{\n{}\n}}\n", type_name(formula.result), formulas_,
                       join(parameters), formula.body);
    return text("formula{}({})", formulas_++, join(values));
  }

  /// Adds the item to the list if it is new.
  static std::size_t place_in(std::vector<std::string_view>& list, std::string_view item) {
    if (std::ranges::count(list, item) == 0) list.push_back(item);
    return std::ranges::find(list, item) - list.begin();
  }

  const Term& term_;
  const KernelLayout& layout_;
  DType result_type_;
  /// The output is described as one more input would be.
  Term::Input output_;
  GeneratedKernel kernel_;
  std::vector<std::string_view> headers_;
  std::string functions_;
  std::string loads_;
  int formulas_ = 0;
  int operands_ = 0;
};

}  // namespace

GeneratedKernel generate_kernel(const Term& term, const KernelLayout& layout, const Signature& signature) {
  return Generator(term, layout, signature).write();
}

}  // namespace refocal
