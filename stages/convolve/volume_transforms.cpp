#include "stages/convolve/volume_transforms.hpp"

#include "ops/elementwise/combine.hpp"
#include "ops/elementwise/gain_kernel.hpp"
#include "ops/fft/transform.hpp"
#include "ops/for_each_row.hpp"

namespace refocal {
namespace {

/// The spectra as (block, z, the bins of a plane).
Shape shape_of_spectra(const Blocking& blocking) {
  return {blocking.grid.count, blocking.grid.z.size, blocking.bins() / blocking.grid.z.size};
}

Graph filter_along_z(const ArraySpec& spectra) {
  Graph graph;
  const ArrayId planes = graph.add_input(spectra);
  const ArrayId gains = graph.add_input({{spectra.shape[1], spectra.shape[2]}, spectra.dtype});
  const ArrayId bins = graph.apply(make_transform(spectra, 1, FftKind::forward), planes);
  const ArrayId product = graph.add(make_combine("multiply", Combination::multiply, spectra, {1, 2}), {bins, gains})[0];
  graph.outputs = {graph.apply(make_transform(spectra, 1, FftKind::inverse), product)};
  return graph;
}

}  // namespace

FftLayout over_planes(FftLayout layout, Index planes) {
  layout.outer = planes;
  layout.sizes.erase(layout.sizes.begin());
  return layout;
}

FftLayout along_z(const Blocking& blocking) {
  return {FftKind::forward, blocking.forward.precision, 1, {blocking.grid.z.size}, shape_of_spectra(blocking).back()};
}

Operation* VolumeTransforms::kernel_for(const Blocking& blocking) {
  if (!fusion_) return nullptr;
  const auto [entry, is_new] = kernels_.try_emplace(shape_of_spectra(blocking));
  Kernel& kernel = entry->second;
  if (is_new) {
    const Graph fused = as_it_runs(filter_along_z({entry->first, {blocking.forward.precision, true}}), fusion_);
    if (fused.nodes.size() > 1) return nullptr;
    kernel.step = fused.nodes.front().step;
    kernel.operation = kernel.step->prepare(device_);
  }
  return kernel.operation.get();
}

void VolumeTransforms::reserve(const Blocking& blocking) {
  const bool is_fused = kernel_for(blocking) != nullptr;
  for (const FftLayout& layout : {blocking.forward, blocking.inverse})
    device_.reserve(is_fused ? over_planes(layout, blocking.grid.count * blocking.grid.z.size) : layout);
}

void VolumeTransforms::filter(Stream& stream, const Blocking& blocking, const std::byte* gains,
                              std::span<std::byte> blocks) {
  std::byte* const spectra = blocks.data() + blocking.spectra_at();
  Operation* const kernel = kernel_for(blocking);
  const auto transform = [&](const FftLayout& layout, const std::byte* from, std::byte* to) {
    stream.transform(kernel != nullptr ? over_planes(layout, blocking.grid.count * blocking.grid.z.size) : layout, from,
                     to, blocks.subspan(blocking.work_at()));
  };
  transform(blocking.forward, blocks.data(), spectra);
  if (kernel != nullptr) {
    // The kernel may work in place, as a block of threads reads all of its lines before it writes any.
    const Region all = whole(shape_of_spectra(blocking));
    kernel->enqueue(stream, {all, {{spectra, all}, {gains, {all[1], all[2]}}}, {{spectra, all}}});
  } else {
    visit_precision(blocking.forward.precision, [&]<class Real>(Real) {
      auto* const bins = reinterpret_cast<Complex<Real>*>(spectra);
      for_each_row(
          stream, blocking.grid.count, blocking.bins(),
          GainKernel<Real>{bins, reinterpret_cast<const Complex<Real>*>(gains), bins, 1, blocking.bins(), nullptr});
    });
  }
  transform(blocking.inverse, spectra, blocks.data());
}

}  // namespace refocal
