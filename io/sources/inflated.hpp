#pragma once

#include <bit>
#include <list>
#include <mutex>

#include "engine/runtime/endpoint.hpp"
#include "io/sources/inflater.hpp"

namespace refocal {

/// A deflated stream has one checksum, at its end. This goes through it once to check that, and leaves milestones from
/// which threads can then inflate any part. Damage throws InputError.
class InflatedStream {
 public:
  explicit InflatedStream(Inflater inflater);

  [[nodiscard]] Index bytes() const { return bytes_; }
  void read(Index position, std::span<std::byte> into) const;

 private:
  std::vector<Inflater> milestones_;
  Index bytes_ = 0;
  mutable std::mutex mutex_;
  /// Where the last reads ended, so that small ones in a row do not each start from a milestone.
  mutable std::list<Inflater> recent_;
};

/// An array that lies in the stream from `start` on.
std::unique_ptr<Source> make_inflated_source(const ArraySpec& spec, std::shared_ptr<const InflatedStream> stream,
                                             Index start, std::endian order);

}  // namespace refocal
