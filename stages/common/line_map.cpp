#include "stages/common/line_map.hpp"

#include "engine/cpu/fftw.hpp"
#include "engine/runtime/for_each_row.hpp"
#include "stages/common/fused_fft.hpp"
#include "stages/common/pick_kernel.hpp"
#include "stages/common/rotation.hpp"
#include "stages/common/scratch.hpp"
#include "stages/common/tally.hpp"

namespace refocal {
namespace {

constexpr Index kSlabBytes = 16 * kMiB;

Index element_bytes(const LineMap& map) { return map.input.as_complex().bytes(); }

Index slab_lines(const LineMap& map, Index lines) {
  const Index longest = std::ranges::max(map.legs, {}, &LineMap::Leg::size).size;
  return std::min(lines, std::max<Index>(kSlabBytes / (longest * element_bytes(map)), 1));
}

/// Nothing if there is none to do.
std::optional<FftLayout> transform_of(const LineMap& map, const LineMap::Leg& leg, Index lines) {
  if (!leg.then || leg.size == 1 || lines == 0) return std::nullopt;
  return FftLayout{*leg.then, map.input.scalar, lines, {leg.size}};
}

class LineStep final : public Step {
 public:
  LineStep(Signature signature, std::vector<LineMap> maps) : Step(std::move(signature)), maps_(std::move(maps)) {}

  [[nodiscard]] Index constant_bytes() const override {
    Index bytes = kBufferAlignment;
    for (const LineMap& map : maps_) bytes += map.constant_bytes();
    return bytes;
  }

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    Index bytes = 0;
    for (const LineMap& map : maps_) bytes = std::max(bytes, map.scratch_bytes(lines_of(tile)));
    return bytes;
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<Prepared>(maps_, device);
  }

 private:
  static Index lines_of(const Shape& tile) { return element_count(tile, 0, tile.size() - 1); }

  class Prepared final : public Operation {
   public:
    Prepared(const std::vector<LineMap>& maps, Device& device) : maps_(maps), spoiled_(device) {
      for (const LineMap& map : maps) mappers_.emplace_back(map, device);
    }

    void reserve(const Shape& tile) override {
      for (const LineMapper& mapper : mappers_) mapper.reserve(lines_of(tile));
    }

    void enqueue(Stream& stream, const Launch& launch) override {
      const ConstBlock& input = launch.inputs[0];
      LineMapper::Lines<std::byte> to{launch.outputs[0].data, launch.domain.back().size};
      for (std::size_t i = 0; i < maps_.size(); ++i) {
        mappers_[i].enqueue(stream, lines_of(shape_of(launch.domain)), {input.data, input.region.back().size}, to,
                            launch.scratch, spoiled_.address());
        to.data += maps_[i].outputs() * element_bytes(maps_[i]);
      }
    }

    void conclude(Findings& findings) override {
      if (spoiled_.take() > 0) findings.spread_non_finite = true;
    }

   private:
    const std::vector<LineMap>& maps_;
    std::vector<LineMapper> mappers_;
    Tally spoiled_;
  };

  std::vector<LineMap> maps_;
};

}  // namespace

Index LineMap::constant_bytes() const {
  Index bytes = 0;
  for (const Leg& leg : legs)
    bytes += carved_bytes(leg.size * Index{sizeof(Index)}) + carved_bytes(leg.size * element_bytes(*this));
  return bytes;
}

Index LineMap::scratch_bytes(Index lines) const {
  const Index slab = slab_lines(*this, lines);
  Index between = 0;
  Index work = 0;
  for (const Leg& leg : legs) {
    if (&leg != &legs.back()) between += carved_bytes(slab * leg.size * element_bytes(*this));
    if (const auto layout = transform_of(*this, leg, slab)) work = std::max(work, layout->work_bytes());
  }
  return between + work;
}

LineMapper::LineMapper(const LineMap& map, Device& device) : map_(map), device_(device) {
  for (const LineMap::Leg& leg : map.legs) {
    std::vector<Pick> picks(leg.size);
    leg.pick(picks);
    visit_precision(map.input.scalar, [&]<class Real>(Real) {
      std::vector<Index> sources;
      std::vector<Complex<Real>> gains;
      for (const auto& [source, gain] : picks) {
        sources.push_back(source);
        gains.push_back({static_cast<Real>(gain.real()), static_cast<Real>(gain.imag())});
      }
      tables_.push_back({device.upload(sources), device.upload(gains)});
    });
  }
}

void LineMapper::reserve(Index lines) const {
  const Index slab = slab_lines(map_, lines);
  for (const LineMap::Leg& leg : map_.legs) {
    for (const Index count : {slab, lines % std::max<Index>(slab, 1)}) {
      if (const auto layout = transform_of(map_, leg, count)) device_.reserve(*layout);
    }
  }
}

bool LineMapper::try_fused(Stream& stream, Index lines, Lines<const std::byte> from, Lines<std::byte> to,
                           Count* spoiled) const {
  const std::vector<LineMap::Leg>& legs = map_.legs;
  const bool one_transform = legs[0].then && (legs.size() == 1 || (legs.size() == 2 && !legs[1].then));
  if constexpr (kBuiltWithCuda) {
    if (stream.backend() == Backend::cuda && one_transform && map_.input.scalar == Scalar::float32) {
      const auto table = [&](std::size_t leg) {
        return leg < legs.size()
                   ? cuda::PickTable{tables_[leg].sources.as<Index>(), tables_[leg].gains.as<Complex<float>>()}
                   : cuda::PickTable{};
      };
      return cuda::try_fused(
          stream, cuda::FusedRows{legs[0].then == FftKind::inverse, lines, legs[0].size, map_.outputs(), table(0),
                                  table(1), !map_.input.complex, from.data, from.pitch,
                                  reinterpret_cast<Complex<float>*>(to.data), to.pitch, spoiled});
    }
  }
  return false;
}

void LineMapper::enqueue(Stream& stream, Index lines, Lines<const std::byte> from, Lines<std::byte> to,
                         std::span<std::byte> scratch, Count* spoiled) const {
  if (try_fused(stream, lines, from, to, spoiled)) return;
  const Index slab = slab_lines(map_, lines);
  const Index bytes = element_bytes(map_);
  std::vector<Lines<std::byte>> targets;
  for (const LineMap::Leg& leg : std::span(map_.legs).first(map_.legs.size() - 1)) {
    targets.push_back({carve(scratch, slab * leg.size * bytes), leg.size});
  }
  targets.push_back(to);
  for (Index done = 0; done < lines; done += slab) {
    const Index count = std::min(slab, lines - done);
    Lines<const std::byte> source{from.data + done * from.pitch * map_.input.bytes(), from.pitch};
    targets.back().data = to.data + done * to.pitch * bytes;
    for (std::size_t i = 0; i < map_.legs.size(); ++i) {
      const LineMap::Leg& leg = map_.legs[i];
      const Lines<std::byte> target = targets[i];
      visit_working(i == 0 ? map_.input : map_.input.as_complex(), [&]<class From>(From) {
        using To = Complex<RealOf<From>>;
        for_each_row(stream, count, leg.size,
                     PickKernel<From>{tables_[i].sources.as<Index>(), tables_[i].gains.as<To>(),
                                      reinterpret_cast<const From*>(source.data), source.pitch,
                                      reinterpret_cast<To*>(target.data), target.pitch, i == 0 ? spoiled : nullptr});
      });
      if (const auto layout = transform_of(map_, leg, count)) {
        REFOCAL_CHECK(target.pitch == leg.size);
        stream.transform(*layout, target.data, target.data, scratch);
      }
      source = {target.data, target.pitch};
    }
  }
}

std::shared_ptr<const Step> make_line_step(std::string name, const ArraySpec& input, std::vector<LineMap> maps) {
  Index outputs = 0;
  for (const LineMap& map : maps) outputs += map.outputs();
  Signature signature = line_signature(std::move(name), input, outputs);
  signature.position_free = true;
  return std::make_shared<LineStep>(std::move(signature), std::move(maps));
}

Signature line_signature(std::string name, const ArraySpec& input, Index outputs) {
  Signature signature = Signature::elementwise(std::move(name), input.shape, input.dtype.as_complex());
  signature.domain.back() = {.extent = outputs, .divisible = false};
  signature.inputs[0].back() = {};
  return signature;
}

std::vector<Number> spectrum_of(std::vector<Number> samples) {
  cpu::transform_now({.precision = Scalar::float64, .sizes = {std::ssize(samples)}}, samples.data(), samples.data());
  return samples;
}

Number turned(double turns) {
  const Complex<double> unit = rotation<double>(turns);
  return {unit.re, unit.im};
}

}  // namespace refocal
