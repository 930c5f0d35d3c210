#pragma once

#include "engine/graph/step.hpp"
#include "ops/reduce/sum_and_extremes.hpp"

namespace refocal {

enum class ReduceOp : std::uint8_t { sum, mean, max, min };

/// Drops `axes` from an array of a working type or, for max and min, of 64-bit integers. None of them may be empty,
/// unless the result is.
std::shared_ptr<const Step> make_reduction(std::string name, ReduceOp reduction, const ArraySpec& input,
                                           const std::vector<std::size_t>& axes);

/// The signature of such a step, whose one output has the input's type.
Signature reduction_signature(std::string name, const ArraySpec& input, const std::vector<std::size_t>& axes,
                              Accumulation accumulation);

/// Calls `visitor` with a value of one of the types that max and min take.
template <class Visitor>
void visit_ordered(Scalar scalar, const Visitor& visitor) {
  if (scalar == Scalar::int64) return visitor(std::int64_t{});
  if (scalar == Scalar::uint64) return visitor(std::uint64_t{});
  visit_precision(scalar, visitor);
}

/// The axes that are not listed, in ascending order.
std::vector<std::size_t> other_axes(const std::vector<std::size_t>& axes, std::size_t rank);

/// Divides a dense chunk into the groups and members of a reduction.
struct Grouping {
  StridedIndex groups;
  StridedIndex members;

  Grouping(const Shape& tile, const std::vector<std::size_t>& kept_axes);

  [[nodiscard]] ReductionLayout layout() const {
    return {groups.count(), members.count(), members.column_stride() != 1};
  }

  template <class T>
  [[nodiscard]] Grouped<T> of(const ConstBlock& block) const {
    return {groups, members, block.as<T>()};
  }
};

}  // namespace refocal
