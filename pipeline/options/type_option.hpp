#pragma once

#include "engine/core/dtype.hpp"
#include "pipeline/options/options.hpp"

namespace refocal {

/// The words for a type to cast to: every Scalar but logical, in order.
inline std::vector<std::string> type_words() {
  std::vector<std::string> words;
  for (int scalar = 1; scalar <= static_cast<int>(Scalar::float64); ++scalar)
    words.push_back(DType{static_cast<Scalar>(scalar)}.name());
  return words;
}

inline Scalar as_scalar(const Value& value) { return static_cast<Scalar>(1 + as_choice(value, type_words())); }

}  // namespace refocal
