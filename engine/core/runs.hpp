#pragma once

#include <vector>

#include "engine/core/region.hpp"

namespace refocal {

/// Describes a copy of one region between two dense layouts, as the longest runs of bytes that are unbroken in both.
class Runs {
 public:
  struct Offsets {
    Index from = 0;
    Index to = 0;
  };

  /// Runs that lie evenly apart.
  struct Level {
    Index count = 1;
    Offsets stride;
  };

  Runs(const Region& part, const Region& from, const Region& to, Index element_bytes);

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index run_bytes() const { return run_bytes_; }
  [[nodiscard]] Offsets operator[](Index run) const;
  [[nodiscard]] Level innermost() const { return levels_.empty() ? Level{} : levels_.front(); }

 private:
  Offsets first_;
  Index run_bytes_;
  Index count_ = 1;
  std::vector<Level> levels_;
};

}  // namespace refocal
