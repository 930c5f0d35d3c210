#pragma once

#include "io/output/format.hpp"

namespace refocal {

struct Merged {
  Index shares = 0;
  /// The values of each reading. There are none if an earlier merge had only left its folder behind.
  std::vector<std::vector<double>> readings;
};

/// Gives the result of an output's ranks or shards its name. Hold the output's RunFolder. Throws InputError, and
/// changes nothing, unless every part is there and is of this run.
Merged merge_shares(const ShareFormat& format, const OutputTarget& target);

}  // namespace refocal
