#include "io/sources/converted.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "engine/platform/host_copy.hpp"

namespace refocal {
namespace {

/// A damaged file may hold what its class cannot.
template <class To>
To narrowed(double value) {
  if constexpr (std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    return value > static_cast<double>(Limits::min()) ? static_cast<To>(value) : Limits::min();
  } else if constexpr (std::is_same_v<To, Logical>) {
    return {static_cast<std::uint8_t>(value != 0)};
  } else if constexpr (std::is_same_v<To, Half>) {
    return {};  // Nothing converts to it.
  } else {
    return static_cast<To>(value);
  }
}

class ConvertedSource final : public Source {
 public:
  ConvertedSource(std::unique_ptr<Source> first, std::unique_ptr<Source> imaginary, Conversion conversion)
      : Source({conversion.is_padded() ? conversion.padded_shape : first->spec().shape,
                {conversion.to, imaginary || first->spec().dtype.complex}}),
        conversion_(std::move(conversion)) {
    planes_.push_back(std::move(first));
    if (imaginary) planes_.push_back(std::move(imaginary));
  }

  void read(const Region& wanted, const Block& into, Executor& executor) override {
    const Region part = intersect(wanted, whole(planes_[0]->spec().shape));
    if (part != wanted) fill_with_nan(wanted, into);
    if (is_empty(part)) return;
    const Runs runs(part, part, into.region, spec().dtype.bytes());
    const Index spacing = std::ssize(planes_);
    const Index number_bytes = DType{conversion_.to}.bytes();
    for (Index plane = 0; plane < spacing; ++plane) {
      const DType dtype = planes_[plane]->spec().dtype;
      const Buffer stored = allocate_bytes(ArraySpec{shape_of(part), dtype}.bytes());
      planes_[plane]->read(part, {stored.data(), part}, executor);
      for_each_piece(runs, nullptr, executor, [&](Runs::Offsets at, Index bytes) {
        convert(conversion_.is_unsigned ? as_unsigned(dtype.scalar) : dtype.scalar,
                stored.data() + at.from / spec().dtype.bytes() * dtype.bytes(),
                into.data + at.to + plane * number_bytes, bytes / number_bytes / spacing);
      });
    }
  }

  [[nodiscard]] bool is_concurrent() const override { return planes_[0]->is_concurrent(); }

  [[nodiscard]] ChunkLayout chunk_layout() const override {
    ChunkLayout all{planes_[0]->chunk_layout().storage_chunk};
    for (const auto& plane : planes_) all.storage_chunk_bytes += plane->chunk_layout().storage_chunk_bytes;
    return all;
  }

  void cache_chunks(Index count) override {
    for (const auto& plane : planes_) plane->cache_chunks(count);
  }

 private:
  void fill_with_nan(const Region& part, const Block& into) const {
    const Runs runs(part, part, into.region, spec().dtype.bytes());
    visit_precision(conversion_.to, [&]<class Real>(Real) {
      for (Index run = 0; run < runs.count(); ++run) {
        std::fill_n(reinterpret_cast<Real*>(into.data + runs[run].to), runs.run_bytes() / Index{sizeof(Real)},
                    std::numeric_limits<Real>::quiet_NaN());
      }
    });
  }

  void convert(Scalar stored, const std::byte* from, std::byte* to, Index count) const {
    const Index spacing = std::ssize(planes_);
    const Scalar target = conversion_.to;
    if (stored == target && conversion_.keeps_values()) {
      // Not through double, which cannot hold every int64.
      return visit_scalar(stored, [&]<class T>(T) {
        for (Index i = 0; i < count; ++i) reinterpret_cast<T*>(to)[i * spacing] = reinterpret_cast<const T*>(from)[i];
      });
    }
    std::array<double, 1024> batch{};
    for (Index done = 0; done < count; done += std::ssize(batch)) {
      const std::span values(batch.data(), std::min(std::ssize(batch), count - done));
      visit_scalar(stored, [&]<class T>(T) {
        const T* next = reinterpret_cast<const T*>(from) + done;
        for (double& value : values) value = static_cast<double>(*next++);
      });
      conversion_.apply(values);
      visit_scalar(target, [&]<class T>(T) {
        T* const first = reinterpret_cast<T*>(to) + done * spacing;
        for (Index i = 0; i < std::ssize(values); ++i) first[i * spacing] = narrowed<T>(values[i]);
      });
    }
  }

  Conversion conversion_;
  std::vector<std::unique_ptr<Source>> planes_;
};

}  // namespace

bool Conversion::has_valid_range() const { return std::isfinite(valid_min) || std::isfinite(valid_max); }

void Conversion::apply(std::span<double> values) const {
  constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
  for (const double absent : missing) std::ranges::replace(values, absent, kMissing);
  if (has_valid_range())
    std::ranges::replace_if(values, [&](double value) { return value < valid_min || value > valid_max; }, kMissing);
  if (!is_scaled()) return;
  for (double& value : values) value = value * scale + offset;
}

Scalar as_unsigned(Scalar scalar) {
  switch (scalar) {
    case Scalar::int8: return Scalar::uint8;
    case Scalar::int16: return Scalar::uint16;
    case Scalar::int32: return Scalar::uint32;
    case Scalar::int64: return Scalar::uint64;
    default: return scalar;
  }
}

std::unique_ptr<Source> make_converted_source(std::unique_ptr<Source> first, std::unique_ptr<Source> imaginary,
                                              Conversion conversion) {
  return std::make_unique<ConvertedSource>(std::move(first), std::move(imaginary), std::move(conversion));
}

}  // namespace refocal
