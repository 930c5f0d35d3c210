#pragma once

#include <optional>
#include <string_view>

#include "engine/core/interface.hpp"
#include "pipeline/options/value.hpp"
#include "stages/map/fragment.hpp"

namespace refocal::map {

inline constexpr int kDeepestNesting = 64;

/// What an expression's names stand for.
class Symbols : public Interface {
 public:
  virtual std::optional<Fragment> variable(std::string_view name) = 0;
  virtual Fragment index(double axis) = 0;
  virtual Fragment size(double axis) = 0;
  virtual Fragment coordinate(double axis) = 0;
};

/// Reads MATLAB's element-wise syntax, with its precedence. Throws InputError.
Fragment parse(const Value& expression, Symbols& symbols);

}  // namespace refocal::map
