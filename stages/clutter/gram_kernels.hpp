#pragma once

// An ensemble's Gram matrix is G[i, j] = sum over pixels p of x[i, p] conj(x[j, p]). It has the squares of the singular
// values, so flow 80 dB under the tissue is 1e-8 of it, and only double precision keeps that. It is Hermitian, so only
// its lower triangle is computed.

#include <algorithm>

#include "engine/backends/columns.hpp"
#include "ops/in_precision.hpp"
#include "stages/clutter/ensembles.hpp"

namespace refocal::clutter {

/// The side of a tile of G.
inline constexpr int kGramTile = 32;

REFOCAL_HD constexpr Index gram_tiles(Index frames) {
  const Index across = ceil_div(frames, kGramTile);
  return across * (across + 1) / 2;
}

/// One tile of G, for one slice of an ensemble's pixels.
struct GramTask {
  Index ensemble;
  Index slice;
  Index top;
  Index left;
  Index first_pixel;
  Index end_pixel;
};

/// Computes the G of each slice of the pixels, as (batch, slices, frames, frames).
template <class T>
struct GramSlices {
  Ensembles shape;
  Index slices;
  const T* samples;
  /// Each pixel's mean over the frames, which is finite just if all of them are.
  const T* means;
  InDouble<T>* partials;

  [[nodiscard]] REFOCAL_HD Index tasks() const { return shape.batch * slices * gram_tiles(shape.frames); }

  /// Neighbouring tasks read the same pixels, and so find them in the cache.
  [[nodiscard]] REFOCAL_HD GramTask task(Index number) const {
    Index column = take_digit(number, gram_tiles(shape.frames));
    Index row = 0;
    while (column > row) column -= ++row;
    const Index slice = take_digit(number, slices);
    const Index width = round_up(ceil_div(shape.pixels, slices), kGramTile);
    return {
        number, slice, row * kGramTile, column * kGramTile, slice * width, std::min((slice + 1) * width, shape.pixels)};
  }

  /// Gives 0 outside the task's slice and the ensemble, and in all frames of a pixel that has a NaN or Inf in any.
  [[nodiscard]] REFOCAL_HD InDouble<T> sample(const GramTask& task, Index frame, Index pixel) const {
    // The loads do not wait for a test, so that a GPU has many in flight.
    const Index row = task.ensemble * shape.frames + std::min(frame, shape.frames - 1);
    const Index column = std::min(pixel, shape.pixels - 1);
    const T value = samples[row * shape.pixels + column];
    const T mean = means[task.ensemble * shape.pixels + column];
    return in_precision<double>(is_finite(mean) && frame < shape.frames && pixel < task.end_pixel ? value : T{});
  }

  REFOCAL_HD void store(const GramTask& task, Index i, Index j, InDouble<T> sum) const {
    if (task.top + i >= shape.frames || task.left + j >= shape.frames) return;
    partials[((task.ensemble * slices + task.slice) * shape.frames + task.top + i) * shape.frames + task.left + j] =
        sum;
  }
};

/// Adds up the slices, always in the same order, and puts zeros above the diagonal.
template <class Sum>
struct JoinSlicesKernel {
  Index frames;
  Index slices;
  const Sum* partials;
  Sum* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Index i = row % frames;
    const Sum* const first = partials + (row / frames * slices * frames + i) * frames;
    for (const Index j : columns) {
      Sum sum{};
      for (Index slice = 0; j <= i && slice < slices; ++slice) sum = sum + first[slice * frames * frames + j];
      to[row * frames + j] = sum;
    }
  }
};

/// Enqueues all tasks.
template <class T>
void sum_slices_on_cpu(Stream& stream, const GramSlices<T>& gram);

}  // namespace refocal::clutter
