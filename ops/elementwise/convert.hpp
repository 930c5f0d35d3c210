#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// Converts any stored type to a working one. A real array may become complex, but not the reverse. Values of float64
/// that overflow float32 are counted.
std::shared_ptr<const Step> make_convert(const ArraySpec& input, DType result);

/// Converts 64-bit integers to float64 or complex128. The run fails if that would round any.
std::shared_ptr<const Step> make_exact_convert(const ArraySpec& input);

/// Whether float32 holds every value of this type.
bool fits_single(Scalar stored);

/// Whether this is one of the two types of which float64 does not hold every value.
constexpr bool is_64_bit_integer(Scalar stored) { return stored == Scalar::int64 || stored == Scalar::uint64; }

}  // namespace refocal
