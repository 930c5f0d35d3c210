// cuFFT cannot leave out the blocks that only the GPU knows to be sound, so the repair has a plain transform of its
// own.

#include "ops/rotation.hpp"
#include "stages/convolve/block_repair.hpp"
#include "stages/convolve/filter_types.cuh"
#include "stages/convolve/repair_cuda.hpp"
#include "stages/convolve/repair_kernel.hpp"
#include "stages/convolve/thread_team.cuh"

namespace refocal::cuda {
namespace {

/// On a GPU a group is a team of threads, with its buffers in global memory.
class RepairGroup {
 public:
  using Value = Complex<double>;

  __device__ RepairGroup(const BlockGrid& grid, std::byte* scratch, bool is_whole_grid)
      : grid_(grid),
        samples_(reinterpret_cast<Value*>(scratch)),
        spare_(samples_ + grid.samples()),
        gains_(spare_ + grid.samples()),
        roots_(gains_ + grid.samples()),
        team_(is_whole_grid ? reinterpret_cast<double*>(roots_ + grid.z.size + grid.y.size + grid.x.size) : nullptr) {}

  [[nodiscard]] __device__ Value* samples() const { return samples_; }
  [[nodiscard]] __device__ Count* counts() const { return reinterpret_cast<Count*>(spare_); }

  __device__ double max(double value) const { return team_.reduce(value, true); }
  __device__ double sum(double value) const { return team_.reduce(value, false); }

  /// A warp takes a row, unless there is only one.
  template <class Visit>
  __device__ void for_each_row(Index planes, Index rows, Index columns, const Visit& visit) const {
    const int width = planes * rows == 1 ? team_.size() : kWarp;
    for (Index row = team_.rank() / width; row < planes * rows; row += team_.size() / width)
      visit(row / rows, row % rows, Columns(team_.rank() % width, columns, width));
    team_.wait();
  }

  __device__ __noinline__ void keep_as_gains() {
    Value* roots = roots_;
    for (const Index size : {grid_.x.size, grid_.y.size, grid_.z.size}) {
      for (Index k = team_.rank(); k < size; k += team_.size())
        roots[k] = short_rotation(static_cast<double>(2 * k > size ? size - k : -k) / static_cast<double>(size));
      roots += size;
    }
    team_.wait();
    transform(false);
    for (Index bin = team_.rank(); bin < grid_.samples(); bin += team_.size()) gains_[bin] = samples_[bin];
    team_.wait();
  }

  __device__ __noinline__ void filter() {
    transform(false);
    for (Index bin = team_.rank(); bin < grid_.samples(); bin += team_.size())
      samples_[bin] = samples_[bin] * gains_[bin];
    team_.wait();
    transform(true);
  }

  __device__ __noinline__ void accumulate_rows() const {
    const Index lane = team_.rank() % kWarp;
    const Index columns = grid_.x.size;
    for (Index row = team_.rank() / kWarp; row < grid_.z.size * grid_.y.size; row += team_.size() / kWarp) {
      Count* const line = counts() + row * columns;
      Count before = 0;
      for (Index x = lane; x - lane < columns; x += kWarp) {
        Count total = x < columns ? line[x] : 0;
        for (int distance = 1; distance < kWarp; distance *= 2) {
          const Count earlier = __shfl_up_sync(kAllLanes, total, distance);
          if (lane >= distance) total += earlier;
        }
        if (x < columns) line[x] = before + total;
        before += __shfl_sync(kAllLanes, total, kWarp - 1);
      }
    }
    team_.wait();
  }

 private:
  template <unsigned kRadix>
  using Radix = std::integral_constant<unsigned, kRadix>;

  /// An axis to transform along, with `inner` samples after it.
  struct Axis {
    const Value* roots;
    bool backward;
    unsigned size;
    Index inner;

    [[nodiscard]] __device__ Value root(unsigned power) const {
      const Value forward = roots[power];
      return {forward.re, backward ? -forward.im : forward.im};
    }
  };

  __device__ __noinline__ void transform(bool backward) {
    const Value* roots = roots_;
    Index inner = 1;
    for (const Index length : {grid_.x.size, grid_.y.size, grid_.z.size}) {
      const auto size = static_cast<unsigned>(length);
      for (unsigned done = 1; done < size;) {
        const unsigned left = size / done;
        const auto try_radix = [&](auto radix) {
          if (left % radix != 0) return false;
          join_transforms<decltype(radix)::value>({roots, backward, size, inner}, done);
          done *= radix;
          return true;
        };
        // Blocks have no other factors.
        try_radix(Radix<8>{}) || try_radix(Radix<4>{}) || try_radix(Radix<2>{}) || try_radix(Radix<3>{}) ||
            try_radix(Radix<5>{}) || try_radix(Radix<7>{});
      }
      roots += length;
      inner *= length;
    }
  }

  /// `roots` holds the powers of the root of unity of kCount * kStep.
  template <unsigned kCount, unsigned kStep, unsigned kRadix>
  __device__ static std::array<Value, kCount> short_transform(const Value* values,
                                                              const std::array<Value, kRadix>& roots) {
    std::array<Value, kCount> bins{};
    if constexpr (kCount % 2 == 0) {
      const auto even = short_transform<kCount / 2, 2 * kStep, kRadix>(values, roots);
      const auto odd = short_transform<kCount / 2, 2 * kStep, kRadix>(values + kStep, roots);
#pragma unroll
      for (unsigned k = 0; k < kCount / 2; ++k) {
        const Value turned = k == 0 ? odd[k] : odd[k] * roots[k * kStep];
        bins[k] = even[k] + turned;
        bins[k + kCount / 2] = even[k] - turned;
      }
    } else {
#pragma unroll
      for (unsigned k = 0; k < kCount; ++k) {
        bins[k] = values[0];
#pragma unroll
        for (unsigned n = 1; n != kCount; ++n)
          bins[k] = bins[k] + (k == 0 ? values[n * kStep] : values[n * kStep] * roots[k * n % kCount * kStep]);
      }
    }
    return bins;
  }

  /// A pass of Stockham's method: transforms of length `done` are joined in groups of kRadix.
  template <unsigned kRadix>
  __device__ void join_transforms(const Axis& axis, unsigned done) {
    const unsigned groups = axis.size / kRadix;
    const unsigned root_step = groups / done;
    std::array<Value, kRadix> roots{};
#pragma unroll
    for (unsigned k = 0; k < kRadix; ++k) roots[k] = axis.root(k * groups);
    const Value* const from = samples_;
    Value* const to = spare_;
    const Index count = grid_.samples() / kRadix;
    for (Index next = team_.rank(); next < count; next += team_.size()) {
      Index outer = next;
      const Index column = take_digit(outer, axis.inner);
      const auto group = static_cast<unsigned>(take_digit(outer, groups));
      const Index line = outer * axis.size * axis.inner + column;
      const unsigned bin = group % done;
      std::array<Value, kRadix> values{};
#pragma unroll
      for (unsigned n = 0; n < kRadix; ++n) {
        values[n] = from[line + (group + n * groups) * axis.inner];
        if (n > 0 && done > 1) values[n] = values[n] * axis.root(n * bin * root_step);
      }
      const auto bins = short_transform<kRadix, 1, kRadix>(values.data(), roots);
#pragma unroll
      for (unsigned k = 0; k < kRadix; ++k) to[line + ((group - bin) * kRadix + bin + k * done) * axis.inner] = bins[k];
    }
    spare_ = samples_;
    samples_ = to;
    team_.wait();
  }

  const BlockGrid& grid_;
  Value* samples_;
  Value* spare_;
  Value* gains_;
  Value* roots_;
  ThreadTeam team_;
};

}  // namespace

template <class In, class Tap>
REFOCAL_ON_GPU void RepairFlagged<In, Tap>::operator()() const {
  const Blocks& blocks = blocked.blocks;
  const Index first = is_one_group ? 0 : blockIdx.x;
  const Index groups = is_one_group ? 1 : gridDim.x;
  RepairGroup group(blocks.grid, scratch + first * repair_group_bytes(blocks.grid), is_one_group);
  BlockRepairer<In, Tap, RepairGroup> repairer(blocked, call, group);
  if (redoes && blocks.summary->failed != 0) {
    for (Index block = first; block < blocks.grid.count; block += groups) {
      if (blocks.records[block].failed != 0) repairer.redo_in_double(block);
    }
  }
  if (blocks.summary->non_finite == 0) return;
  for (Index block = first; block < blocks.grid.count; block += groups) {
    if (blocks.records[block].non_finite != 0) repairer.propagate_non_finite(block);
  }
}

REFOCAL_FILTER_KERNELS(RepairFlagged, float);
REFOCAL_FILTER_KERNELS(RepairFlagged, double);

}  // namespace refocal::cuda
