#include "pipeline/formula.hpp"

#include "ops/layout/rearrange.hpp"
#include "ops/reduce/reduce_step.hpp"
#include "pipeline/stage.hpp"

namespace refocal {

ArrayId add_formula(GraphBuilder& builder, const std::string& expression, ArrayId x, const FormulaArrays& others) {
  const StageType& map = *std::ranges::find(stage_types(), "map", &StageType::type);
  Value table;
  table.put({.kind = Value::Kind::text, .text = expression, .key = "expr"});
  // The user's names must not hide those of the formula.
  Scope outer = std::exchange(builder.scope, {});
  const Scalar precision = std::exchange(builder.precision, builder.spec(x).dtype.scalar);
  for (const auto& [name, array] : others) builder.scope.add({.name = name, .variable = {array}});
  const ArrayId result = map.lower({x}, Options(std::move(table), map.options, map.type), builder).array;
  builder.scope = std::move(outer);
  builder.precision = precision;
  return result;
}

ArrayId add_mean(GraphBuilder& builder, ArrayId array, const std::vector<std::size_t>& axes) {
  const ArrayId means = builder.apply(make_reduction("mean", ReduceOp::mean, builder.spec(array), axes), {array});
  builder.graph.suggest_pass_boundary();
  return builder.apply(make_insert_axes(builder.spec(means), axes), {means});
}

}  // namespace refocal
