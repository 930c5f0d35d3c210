#include "io/sources/dense.hpp"

#include <algorithm>
#include <cstring>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/host_copy.hpp"

namespace refocal {
namespace {

/// Runs that are no further apart cost less to read together, gaps and all.
constexpr Index kSievedStride = 4 * kKiB;
constexpr Index kSieveBytes = 256 * kKiB;

class DenseSource final : public Source {
 public:
  DenseSource(ArraySpec spec, std::shared_ptr<const platform::File> file, Index offset, std::endian order)
      : Source(std::move(spec)), file_(std::move(file)), offset_(offset), order_(order) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    const Runs runs(part, whole(spec().shape), into.region, spec().dtype.bytes());
    const Runs::Level rows = runs.innermost();
    if (rows.count > 1 && rows.stride.from <= kSievedStride) return sieve(runs, into.data, executor);
    for_each_piece(runs, nullptr, executor, [&](Runs::Offsets at, Index bytes) {
      file_->read(offset_ + at.from, into.data + at.to, bytes);
      to_native(order_, spec().dtype.scalar, into.data + at.to, bytes);
    });
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }

 private:
  void sieve(const Runs& runs, std::byte* into, Executor& executor) const {
    const Runs::Level rows = runs.innermost();
    const Index together = kSieveBytes / rows.stride.from;
    const Index groups = ceil_div(rows.count, together);
    executor.parallel_for(runs.count() / rows.count * groups, [&](Index task) {
      const Index first = task % groups * together;
      const Index count = std::min(together, rows.count - first);
      const Runs::Offsets at = runs[task / groups * rows.count + first];
      const Buffer span = allocate_bytes((count - 1) * rows.stride.from + runs.run_bytes());
      file_->read(offset_ + at.from, span.data(), span.bytes());
      for (Index row = 0; row < count; ++row) {
        std::byte* const target = into + at.to + row * rows.stride.to;
        std::memcpy(target, span.data() + row * rows.stride.from, runs.run_bytes());
        to_native(order_, spec().dtype.scalar, target, runs.run_bytes());
      }
    });
  }

  std::shared_ptr<const platform::File> file_;
  Index offset_;
  std::endian order_;
};

}  // namespace

std::unique_ptr<Source> make_dense_source(ArraySpec spec, std::shared_ptr<const platform::File> file, Index offset,
                                          std::endian order) {
  if (const Index held = file->size() - offset; held < spec.bytes()) {
    throw InputError(text("it is truncated: {} takes {} bytes, and the file has {} of them", spec.describe(),
                          spec.bytes(), std::max<Index>(held, 0)));
  }
  return std::make_unique<DenseSource>(std::move(spec), std::move(file), offset, order);
}

void to_native(std::endian order, Scalar scalar, std::byte* data, Index bytes) {
  if (order == std::endian::native) return;
  visit_scalar(scalar, [&]<class T>(T) {
    for (std::byte* next = data; next < data + bytes; next += sizeof(T)) std::reverse(next, next + sizeof(T));
  });
}

}  // namespace refocal
