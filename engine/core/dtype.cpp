#include "engine/core/dtype.hpp"

#include <array>

#include "engine/core/text.hpp"

namespace refocal {

Index DType::bytes() const {
  Index part = 0;
  visit_scalar(scalar, [&](auto value) { part = sizeof value; });
  return complex ? 2 * part : part;
}

std::string DType::name() const {
  constexpr std::array kNames{"bool",   "int8",  "uint8",  "int16",   "uint16",  "int32",
                              "uint32", "int64", "uint64", "float16", "float32", "float64"};
  const char* part = kNames.at(static_cast<std::size_t>(scalar));
  if (!complex) return part;
  return is_working(scalar) ? text("complex{}", 8 * bytes()) : text("complex {}", part);
}

}  // namespace refocal
