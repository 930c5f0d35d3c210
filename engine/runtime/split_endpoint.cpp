#include "engine/runtime/split_endpoint.hpp"

#include "engine/platform/host_copy.hpp"

namespace refocal {

// A run's offsets count the bytes of one part, so they are doubled on the interleaved side.

void SplitSource::read(const Region& part, const Block& into, Executor& executor) {
  visit_scalar(spec().dtype.scalar, [&]<class T>(T) {
    const Runs runs(part, whole(spec().shape), into.region, sizeof(T));
    for_each_piece(runs, into.data, executor, [&](Runs::Offsets at, Index bytes) {
      const T* const real = static_cast<const T*>(real_) + at.from / sizeof(T);
      const T* const imaginary = static_cast<const T*>(imaginary_) + at.from / sizeof(T);
      T* const pairs = into.as<T>() + 2 * at.to / sizeof(T);
      for (std::size_t i = 0; i < bytes / sizeof(T); ++i) {
        pairs[2 * i] = real[i];
        pairs[2 * i + 1] = imaginary[i];
      }
    });
  });
}

void SplitSink::write(const ConstBlock& block, Executor& executor) {
  visit_scalar(spec().dtype.scalar, [&]<class T>(T) {
    const Runs runs(block.region, block.region, whole(spec().shape), sizeof(T));
    for_each_piece(runs, static_cast<std::byte*>(real_), executor, [&](Runs::Offsets at, Index bytes) {
      const T* const pairs = block.as<T>() + 2 * at.from / sizeof(T);
      T* const real = static_cast<T*>(real_) + at.to / sizeof(T);
      T* const imaginary = static_cast<T*>(imaginary_) + at.to / sizeof(T);
      for (std::size_t i = 0; i < bytes / sizeof(T); ++i) {
        real[i] = pairs[2 * i];
        imaginary[i] = pairs[2 * i + 1];
      }
    });
  });
}

}  // namespace refocal
