#pragma once

#include <array>
#include <string_view>

#include "engine/core/dtype.hpp"

namespace refocal {

/// MATLAB's numeric classes, in the order in which a MAT file of version 5 numbers them, and then its logical one.
inline constexpr std::array<std::pair<std::string_view, Scalar>, 11> kMatlabClasses{{{"double", Scalar::float64},
                                                                                     {"single", Scalar::float32},
                                                                                     {"int8", Scalar::int8},
                                                                                     {"uint8", Scalar::uint8},
                                                                                     {"int16", Scalar::int16},
                                                                                     {"uint16", Scalar::uint16},
                                                                                     {"int32", Scalar::int32},
                                                                                     {"uint32", Scalar::uint32},
                                                                                     {"int64", Scalar::int64},
                                                                                     {"uint64", Scalar::uint64},
                                                                                     {"logical", Scalar::logical}}};

// What messages say that other variables hold.
inline constexpr const char* kMatlabCell = "a cell array";
inline constexpr const char* kMatlabSparse = "a sparse matrix";
inline constexpr const char* kMatlabText = "text";
inline constexpr const char* kMatlabStructs = "an array of structs";
inline constexpr const char* kMatlabObject = "an object";

}  // namespace refocal
