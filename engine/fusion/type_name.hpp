#pragma once

#include <array>

#include "engine/core/dtype.hpp"
#include "engine/core/text.hpp"

namespace refocal {

/// The C++ type in which generated code has an element.
inline std::string type_name(DType dtype) {
  constexpr std::array kNames{"Logical",       "std::int8_t",  "std::uint8_t",  "std::int16_t",
                              "std::uint16_t", "std::int32_t", "std::uint32_t", "std::int64_t",
                              "std::uint64_t", "Half",         "float",         "double"};
  const char* const scalar = kNames.at(static_cast<std::size_t>(dtype.scalar));
  return dtype.complex ? text("Complex<{}>", scalar) : scalar;
}

}  // namespace refocal
