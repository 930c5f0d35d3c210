#include "ops/fft/line_map.hpp"

#include <ranges>
#include <utility>

#include "engine/backends/cpu/fft.hpp"
#include "ops/device_counter.hpp"
#include "ops/fft/fused_fft.hpp"
#include "ops/fft/gather_kernel.hpp"
#include "ops/for_each_row.hpp"
#include "ops/rotation.hpp"
#include "ops/scratch.hpp"

namespace refocal {
namespace {

Index element_bytes(const LineMap& map) { return map.input.as_complex().bytes(); }

/// Whether a GPU may run the map's sections as fused transforms.
bool is_fusable(const LineMap& map) { return map.input.scalar == Scalar::float32; }

/// How many lines go through the map at a time. A GPU takes more, as it needs many lines to fill it.
Index slab_lines(const LineMap& map, Index lines, Backend backend) {
  const Index slab_bytes = (backend == Backend::cuda ? 64 : 16) * kMiB;
  const Index longest = std::ranges::max(map.sections, {}, &LineMap::Section::size).size;
  return std::min(lines, std::max<Index>(slab_bytes / (longest * element_bytes(map)), 1));
}

/// Returns the transform that ends a section, or nothing if there is none to do.
std::optional<FftLayout> transform_of(const LineMap& map, const LineMap::Section& section, Index lines) {
  if (!section.then || section.size == 1 || lines == 0) return std::nullopt;
  return FftLayout{*section.then, map.input.scalar, lines, {section.size}};
}

class LineStep final : public Step {
 public:
  LineStep(Signature signature, std::vector<LineMap> maps, std::optional<Term> term)
      : Step(std::move(signature)), maps_(std::move(maps)), term_(std::move(term)) {}

  [[nodiscard]] std::optional<Term> term() const override { return term_; }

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
    Prepared(const std::vector<LineMap>& maps, Device& device) : maps_(maps), non_finite_(device) {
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
                            launch.scratch, non_finite_.address());
        to.data += maps_[i].outputs() * element_bytes(maps_[i]);
      }
    }

    void conclude(Diagnostics& diagnostics) override { diagnostics.add(kSpreadNonFinite, non_finite_.take()); }

   private:
    const std::vector<LineMap>& maps_;
    std::vector<LineMapper> mappers_;
    DeviceCounter non_finite_;
  };

  std::vector<LineMap> maps_;
  std::optional<Term> term_;
};

}  // namespace

Index LineMap::constant_bytes() const {
  Index bytes = 0;
  for (const Section& section : sections) {
    bytes += carved_bytes(section.size * Index{sizeof(Index)}) + carved_bytes(section.size * element_bytes(*this));
    if (is_fusable(*this)) bytes += carved_bytes(section.size * Index{sizeof(std::int32_t)});
  }
  return bytes;
}

Index LineMap::scratch_bytes(Index lines) const {
  const Index slab = slab_lines(*this, lines, Backend::cuda);
  Index between = 0;
  Index work = 0;
  for (const Section& section : sections) {
    if (&section != &sections.back()) between += carved_bytes(slab * section.size * element_bytes(*this));
    if (const auto layout = transform_of(*this, section, slab)) work = std::max(work, layout->work_bytes());
  }
  return between + work;
}

LineMapper::LineMapper(const LineMap& map, Device& device) : map_(map), device_(device) {
  for (const LineMap::Section& section : map.sections) {
    std::vector<Gather> gathers(section.size);
    section.gather(gathers);
    visit_precision(map.input.scalar, [&]<class Real>(Real) {
      std::vector<Index> sources;
      std::vector<Complex<Real>> gains;
      for (const auto& [source, gain] : gathers) {
        sources.push_back(source);
        gains.push_back({static_cast<Real>(gain.real()), static_cast<Real>(gain.imag())});
      }
      const bool are_real = std::ranges::all_of(gains, [](Complex<Real> gain) { return gain.im == 0; });
      const bool may_fuse = device.backend() == Backend::cuda && is_fusable(map) &&
                            std::ranges::all_of(sources, std::in_range<std::int32_t, Index>);
      const LineMap::Section* const before = tables_.empty() ? nullptr : &section - 1;
      const bool is_filter = before != nullptr && before->then == FftKind::forward &&
                             section.then == FftKind::inverse &&
                             std::ranges::equal(sources, std::views::iota(Index{0}, before->size));
      tables_.push_back({device.upload(sources),
                         may_fuse ? device.upload(std::vector<std::int32_t>(sources.begin(), sources.end())) : Buffer{},
                         device.upload(gains), are_real, is_filter});
    });
  }
}

void LineMapper::reserve(Index lines) const {
  const Index slab = slab_lines(map_, lines, device_.backend());
  for (const LineMap::Section& section : map_.sections) {
    for (const Index count : {slab, lines % std::max<Index>(slab, 1)}) {
      if (const auto layout = transform_of(map_, section, count)) device_.reserve(*layout);
    }
  }
}

std::size_t LineMapper::fusable_sections(std::size_t first, bool with_filter) const {
  std::size_t end = first + 1;
  if (with_filter && end < tables_.size() && tables_[end].is_filter) ++end;
  if (end < tables_.size() && !map_.sections[end].then) ++end;
  return end - first;
}

std::size_t LineMapper::try_fused([[maybe_unused]] Stream& stream, const Batch& batch,
                                  [[maybe_unused]] std::span<const Lines<std::byte>> targets) const {
  if constexpr (kBuiltWithCuda) {
    const std::size_t first = batch.section;
    if (!map_.sections[first].then || tables_[first].short_sources.data() == nullptr) return 0;
    const bool is_real = first == 0 && !map_.input.complex;
    const auto table = [&](std::size_t i) {
      return cuda::GatherTable{tables_[i].short_sources.as<std::int32_t>(), tables_[i].gains.as<Complex<float>>()};
    };
    for (const bool filters : {true, false}) {
      const std::size_t count = fusable_sections(first, filters);
      const std::size_t last = first + count - 1;
      if ((filters && (count == 1 || !tables_[first + 1].is_filter)) || targets[last].data == nullptr) continue;
      const cuda::FusedRows call{filters || map_.sections[first].then == FftKind::inverse,
                                 batch.lines,
                                 map_.sections[first].size,
                                 map_.sections[last].size,
                                 table(first),
                                 map_.sections[last].then ? cuda::GatherTable{} : table(last),
                                 is_real,
                                 is_real && tables_[0].has_real_gains,
                                 batch.from.data,
                                 batch.from.pitch,
                                 reinterpret_cast<Complex<float>*>(targets[last].data),
                                 targets[last].pitch,
                                 batch.non_finite,
                                 filters ? table(first + 1).gains : nullptr};
      if (filters ? cuda::try_power_of_two(stream, call) : cuda::try_fused(stream, call)) return count;
    }
  }
  return 0;
}

void LineMapper::run_section(Stream& stream, const Batch& batch, Lines<std::byte> to, std::span<std::byte> work) const {
  const LineMap::Section& section = map_.sections[batch.section];
  visit_working(batch.section == 0 ? map_.input : map_.input.as_complex(), [&]<class From>(From) {
    using To = Complex<RealOf<From>>;
    for_each_row(
        stream, batch.lines, section.size,
        LineGatherKernel<From>{tables_[batch.section].sources.as<Index>(), tables_[batch.section].gains.as<To>(),
                               reinterpret_cast<const From*>(batch.from.data), batch.from.pitch,
                               reinterpret_cast<To*>(to.data), to.pitch, batch.non_finite});
  });
  if (const auto layout = transform_of(map_, section, batch.lines)) {
    REFOCAL_CHECK(to.pitch == section.size);
    stream.transform(*layout, to.data, to.data, work);
  }
}

void LineMapper::enqueue(Stream& stream, Index lines, Lines<const std::byte> from, Lines<std::byte> to,
                         std::span<std::byte> scratch, Count* non_finite) const {
  const std::size_t sections = map_.sections.size();
  // One launch needs no slabs, and no room between the sections.
  std::vector<Lines<std::byte>> targets(sections);
  targets.back() = to;
  if (try_fused(stream, {0, lines, from, non_finite}, targets) > 0) return;
  const Index slab = slab_lines(map_, lines, device_.backend());
  const Index bytes = element_bytes(map_);
  for (std::size_t section = 0; section + 1 < sections; ++section)
    targets[section] = {carve(scratch, slab * map_.sections[section].size * bytes), map_.sections[section].size};
  for (Index done = 0; done < lines; done += slab) {
    Batch batch{
        0, std::min(slab, lines - done), {from.data + done * from.pitch * map_.input.bytes(), from.pitch}, non_finite};
    targets.back().data = to.data + done * to.pitch * bytes;
    while (batch.section < sections) {
      const std::size_t fused = try_fused(stream, batch, targets);
      if (fused == 0) run_section(stream, batch, targets[batch.section], scratch);
      const std::size_t last = batch.section + std::max<std::size_t>(fused, 1) - 1;
      batch = {last + 1, batch.lines, {targets[last].data, targets[last].pitch}, nullptr};
    }
  }
}

std::shared_ptr<const Step> make_line_step(std::string name, const ArraySpec& input, std::vector<LineMap> maps,
                                           std::optional<Term> term) {
  Index outputs = 0;
  for (const LineMap& map : maps) outputs += map.outputs();
  Signature signature = line_signature(std::move(name), input, outputs);
  signature.position_free = true;
  return std::make_shared<LineStep>(std::move(signature), std::move(maps), std::move(term));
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

Number phasor(double cycles) {
  const Complex<double> unit = rotation<double>(cycles);
  return {unit.re, unit.im};
}

}  // namespace refocal
