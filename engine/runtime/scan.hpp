#pragma once

// Reads a source on the host in bounded memory, for work that is too light to be worth a device.

#include <complex>
#include <vector>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// Wide enough for any element.
using Number = std::complex<double>;

std::vector<Number> read_numbers(Source& source, const Region& region);
std::vector<Number> read_numbers(Source& source, const Region& region, Executor& executor);

/// Calls `visit` with small parts of `region` that cover it in storage order.
void for_each_slab(const Region& region, const std::function<void(const Region&)>& visit);

/// These pass a whole array's bytes, in storage order and a slab at a time.
void pour_out(Source& source, const std::function<void(std::span<const std::byte>)>& take);
void pour_in(Sink& sink, const std::function<void(std::span<std::byte>)>& fill);

struct NonFiniteCensus {
  Index count = 0;
  /// The position of the first NaN or Inf.
  Shape first;
};

/// Calls `poll` between slabs, which may throw to stop the count.
NonFiniteCensus count_non_finite(Source& source, const std::function<void()>& poll);

inline bool is_finite(Number value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

}  // namespace refocal
