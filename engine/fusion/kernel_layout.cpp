#include "engine/fusion/kernel_layout.hpp"

#include <algorithm>

namespace refocal {
namespace {

/// Formulas are compiled once for each sample that a thread holds, and their operands are held in registers.
struct Budget {
  Index size = 0;
  Index operands = 0;
};

constexpr Budget kElementwiseBudget{.size = 1500, .operands = 16};
constexpr Budget kTransformBudget{.size = 250, .operands = 8};
/// CUDA takes 4 KiB of arguments, of which the operands' addresses and strides need some.
constexpr Index kMaxNumbers = 128;

bool fits(const Term& whole, Budget left) {
  Index numbers = 0;
  whole.for_each([&](const Term& term) {
    if (term.arguments.empty()) --left.operands;
    if (const auto* const formula = term.as<Term::Formula>()) {
      left.size -= formula->size;
      numbers += std::ssize(formula->numbers);
    }
  });
  return left.size >= 0 && left.operands >= 0 && numbers <= kMaxNumbers;
}

bool lies_below(const Term* part, const Term& whole) {
  bool is_found = false;
  whole.for_each([&](const Term& term) { is_found = is_found || &term == part; });
  return is_found;
}

/// Whether each output is a different input, so that a bin can tell where it goes.
bool only_picks(const Term::Reframing& reframing) {
  const bool is_inside = reframing.offset >= 0 && reframing.offset + reframing.outputs <= reframing.inputs;
  return is_inside || (reframing.boundary == Boundary::circular && reframing.outputs <= reframing.inputs);
}

/// A kernel's chunks hold all of the transformed axis, which would be far too much if a selection kept a part.
bool keeps_all(const Term::Reframing& reframing) {
  if (reframing.boundary == Boundary::circular) return reframing.outputs >= reframing.inputs;
  return reframing.offset <= 0 && reframing.offset + reframing.outputs >= reframing.inputs;
}

/// Whether loads can follow the reframing. A chunk then holds whole rows, so those must be short.
bool can_gather(const Term& term, const Term::Reframing& reframing) {
  constexpr Index kLongestRow = 64 * kKiB;
  const auto* const input = term.arguments.front().as<Term::Input>();
  return input != nullptr && reframing.axis + 1 == input->axes.size() && reframing.boundary != Boundary::zero &&
         reframing.outputs > 1 &&
         std::max({reframing.inputs, reframing.outputs, std::abs(reframing.offset)}) <= kLongestRow;
}

/// Notes a reframing as the layout's padding, its cropping or a gather. Returns false if it can be none of those.
bool place(const Term& term, const Term::Reframing& reframing, KernelLayout& layout) {
  if (layout.transforms.empty()) return false;
  const bool is_along_lines = reframing.axis == layout.transforms.front()->as<Term::Transform>()->axis;
  if (is_along_lines && &term == layout.transforms.front()->arguments.data()) {
    layout.padding = reframing;
    return keeps_all(reframing);
  }
  if (is_along_lines && term.arguments.data() == layout.transforms.back()) {
    layout.cropping = reframing;
    return only_picks(reframing);
  }
  layout.gathers.push_back(&term);
  return can_gather(term, reframing);
}

bool are_chained(const Term& first, const Term& second) {
  const Term::Transform& one = *first.as<Term::Transform>();
  const Term::Transform& other = *second.as<Term::Transform>();
  return one.axis == other.axis && one.size == other.size && one.precision == other.precision &&
         lies_below(&first, second);
}

LineOrder order_of_lines(const Term& term, const Shape& shape, std::size_t axis) {
  if (element_count(shape, axis + 1, shape.size()) == 1) return LineOrder::contiguous;
  LineOrder order = LineOrder::interleaved;
  term.for_each([&](const Term& part) {
    const auto* const input = part.as<Term::Input>();
    if (input != nullptr && input->axes.size() > 1 && input->axes.back() == axis) order = LineOrder::mixed;
  });
  return order;
}

}  // namespace

std::optional<KernelLayout> KernelLayout::of(const Term& term, const Shape& shape, const GpuTraits& gpu) {
  KernelLayout layout;
  term.for_each([&](const Term& part) {
    if (part.as<Term::Transform>() != nullptr) layout.transforms.push_back(&part);
  });
  const std::vector<const Term*>& transforms = layout.transforms;
  bool is_possible = transforms.size() < 2 || (transforms.size() == 2 && are_chained(*transforms[0], *transforms[1]));
  term.for_each([&](const Term& part) {
    if (const auto* const reframing = part.as<Term::Reframing>())
      is_possible = is_possible && place(part, *reframing, layout);
  });
  if (!is_possible || !fits(term, transforms.empty() ? kElementwiseBudget : kTransformBudget)) return std::nullopt;
  if (transforms.empty()) return layout;
  const Term::Transform& transform = *transforms.front()->as<Term::Transform>();
  layout.line_order = order_of_lines(term, shape, transform.axis);
  layout.fft = FftShape::choose(transform, layout.line_order, gpu);
  return layout.fft ? std::optional(std::move(layout)) : std::nullopt;
}

}  // namespace refocal
