#include "stages/focus/stolt/image_steps.hpp"

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "ops/fft/framed_transform.hpp"
#include "ops/for_each_row.hpp"
#include "ops/layout/reframe.hpp"
#include "ops/stateless_step.hpp"
#include "stages/focus/stolt/join_kernel.hpp"

namespace refocal::stolt {
namespace {

/// Joins its inputs along their last axis.
class JoinSlabs final : public StatelessStep {
 public:
  JoinSlabs(const ArraySpec& slab, std::size_t slabs, Index depths) : StatelessStep(sign(slab, slabs, depths)) {}

 private:
  static Signature sign(const ArraySpec& slab, std::size_t slabs, Index depths) {
    Signature signature = line_signature("join the layers", slab, depths);
    signature.inputs.assign(slabs, std::vector(signature.inputs[0]));
    signature.position_free = true;
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Shape tile = shape_of(launch.domain);
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      auto* to = launch.outputs[0].as<Complex<Real>>();
      for (const ConstBlock& slab : launch.inputs) {
        const Index depths = slab.region.back().size;
        for_each_row(stream, element_count(tile, 0, tile.size() - 1), depths,
                     JoinKernel<Real>{slab.as<Complex<Real>>(), depths, to, tile.back()});
        to += depths;
      }
    });
  }
};

ArrayId add_sweep(ArrayId array, const Sweep& sweep, GraphBuilder& builder) {
  const std::size_t count = sweep.traces.size();
  const std::vector<std::size_t> lateral = axis_run(builder.spec(array).rank() - 1 - count, count);
  const Migration migration(sweep.scan);
  array = builder.apply(migration.make_spectra(builder.spec(array)), {array});
  // An axis is padded only while it is transformed, which spares the other's transform the zeros.
  const auto transformed = [&](ArrayId from, std::size_t i, FftKind kind, const Shape& outputs) {
    if (sweep.padded[i] <= 1) return from;
    return builder.apply(make_framed_transform(builder.spec(from), lateral[i], kind, sweep.padded[i], outputs[i]),
                         {from});
  };
  for (std::size_t i = count; i-- > 0;) array = transformed(array, i, FftKind::forward, sweep.padded);
  array = builder.apply(migration.make_remap(builder.spec(array), count), {array});
  // The descent commutes with the lateral transforms. Done last, it is spared the padding.
  const bool descends_last = migration.slots() <= 2 * std::ssize(sweep.scan.depths);
  if (!descends_last) array = builder.apply(migration.make_descent(builder.spec(array)), {array});
  for (std::size_t i = 0; i < count; ++i) array = transformed(array, i, FftKind::inverse, sweep.traces);
  if (descends_last) array = builder.apply(migration.make_descent(builder.spec(array)), {array});
  return array;
}

ArrayId add_slab(ArrayId array, const Slab& slab, GraphBuilder& builder) {
  const std::size_t x = builder.spec(array).rank() - 2;
  const Index columns = builder.spec(array).shape[x];
  const auto reframe = [&](const char* verb, Index offset, Index size) {
    if (slab.border == 0) return;
    const Windowing windowing{builder.spec(array), {{x, {.offset = offset}, size}}};
    array = builder.apply(make_reframe(text("{} x to {}", verb, size), windowing), {array});
  };
  reframe("pad", -slab.border, slab.sweeps.front().traces.back());
  for (const Sweep& sweep : slab.sweeps) {
    if (&sweep != &slab.sweeps.front()) builder.graph.suggest_pass_boundary();
    array = add_sweep(array, sweep, builder);
  }
  reframe("crop", slab.border, columns);
  return array;
}

}  // namespace

ArrayId add_image(ArrayId traces, std::span<const Slab> slabs, GraphBuilder& builder) {
  std::vector<ArrayId> images;
  Index depths = 0;
  for (const Slab& slab : slabs) {
    if (!images.empty()) builder.graph.suggest_pass_boundary();
    depths += builder.spec(images.emplace_back(add_slab(traces, slab, builder))).shape.back();
  }
  if (images.size() == 1) return images[0];
  return builder.apply(std::make_shared<JoinSlabs>(builder.spec(images[0]), images.size(), depths), images);
}

}  // namespace refocal::stolt
