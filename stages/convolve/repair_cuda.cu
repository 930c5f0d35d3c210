// cuFFT cannot leave out the blocks that only the GPU knows to be sound, so the repair has a plain transform of its
// own.

#include "engine/backends/cuda/api.hpp"
#include "engine/core/error.hpp"
#include "ops/rotation.hpp"
#include "stages/convolve/block_repair.hpp"
#include "stages/convolve/repair_cuda.hpp"

namespace refocal::cuda {
namespace {

/// On a GPU a group is a thread block, with its buffers in global memory.
class RepairGroup {
 public:
  using Value = Complex<double>;
  static constexpr int kThreads = 512;

  __device__ RepairGroup(const BlockGrid& grid, std::byte* scratch)
      : grid_(grid),
        samples_(reinterpret_cast<Value*>(scratch)),
        spare_(samples_ + grid.samples()),
        gains_(spare_ + grid.samples()),
        roots_(gains_ + grid.samples()) {}

  [[nodiscard]] __device__ Value* samples() const { return samples_; }
  [[nodiscard]] __device__ Count* counts() const { return reinterpret_cast<Count*>(spare_); }

  __device__ static double max(double value) { return reduce(value, true); }
  __device__ static double sum(double value) { return reduce(value, false); }

  /// A warp takes a row, unless there is only one.
  template <class Visit>
  __device__ static void for_each_row(Index planes, Index rows, Index columns, const Visit& visit) {
    const int width = planes * rows == 1 ? kThreads : kLanes;
    for (Index row = threadIdx.x / width; row < planes * rows; row += kThreads / width)
      visit(row / rows, row % rows, Columns(threadIdx.x % width, columns, width));
    __syncthreads();
  }

  __device__ __noinline__ void keep_as_gains() {
    Value* roots = roots_;
    for (const Index size : {grid_.x.size, grid_.y.size, grid_.z.size}) {
      for (Index k = threadIdx.x; k < size; k += kThreads)
        roots[k] = short_rotation(static_cast<double>(2 * k > size ? size - k : -k) / static_cast<double>(size));
      roots += size;
    }
    __syncthreads();
    transform(false);
    for (Index bin = threadIdx.x; bin < grid_.samples(); bin += kThreads) gains_[bin] = samples_[bin];
    __syncthreads();
  }

  __device__ __noinline__ void filter() {
    transform(false);
    for (Index bin = threadIdx.x; bin < grid_.samples(); bin += kThreads) samples_[bin] = samples_[bin] * gains_[bin];
    __syncthreads();
    transform(true);
  }

  __device__ __noinline__ void accumulate_rows() const {
    const Index lane = threadIdx.x % kLanes;
    const Index columns = grid_.x.size;
    for (Index row = threadIdx.x / kLanes; row < grid_.z.size * grid_.y.size; row += kThreads / kLanes) {
      Count* const line = counts() + row * columns;
      Count before = 0;
      for (Index x = lane; x - lane < columns; x += kLanes) {
        Count total = x < columns ? line[x] : 0;
        for (int distance = 1; distance < kLanes; distance *= 2) {
          const Count earlier = __shfl_up_sync(kAllLanes, total, distance);
          if (lane >= distance) total += earlier;
        }
        if (x < columns) line[x] = before + total;
        before += __shfl_sync(kAllLanes, total, kLanes - 1);
      }
    }
    __syncthreads();
  }

 private:
  static constexpr int kLanes = 32;
  static constexpr unsigned kAllLanes = ~0U;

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

  __device__ __noinline__ static double reduce(double value, bool largest) {
    __shared__ double of_warps[kThreads / kLanes];
    const auto join = [&](double other) { value = largest ? fmax(value, other) : value + other; };
    for (int distance = kLanes / 2; distance > 0; distance /= 2) join(__shfl_xor_sync(kAllLanes, value, distance));
    if (threadIdx.x % kLanes == 0) of_warps[threadIdx.x / kLanes] = value;
    __syncthreads();
    value = 0;
    for (const double of_warp : of_warps) join(of_warp);
    __syncthreads();
    return value;
  }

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
    for (Index next = threadIdx.x; next < count; next += kThreads) {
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
    __syncthreads();
  }

  const BlockGrid& grid_;
  Value* samples_;
  Value* spare_;
  Value* gains_;
  Value* roots_;
};

template <class In, class Tap>
__global__ void __launch_bounds__(RepairGroup::kThreads)
    repair_flagged(REFOCAL_IN_PLACE const BlockedChunk<In, Tap> blocked, REFOCAL_IN_PLACE const BlocksCall call,
                   std::byte* scratch, bool redoes) {
  const Blocks& blocks = blocked.blocks;
  RepairGroup group(blocks.grid, scratch + blockIdx.x * repair_group_bytes(blocks.grid));
  BlockRepairer<In, Tap, RepairGroup> repairer(blocked, call, group);
  if (redoes && blocks.summary->failed != 0) {
    for (Index block = blockIdx.x; block < blocks.grid.count; block += gridDim.x) {
      if (blocks.records[block].failed != 0) repairer.redo_in_double(block);
    }
  }
  if (blocks.summary->non_finite == 0) return;
  for (Index block = blockIdx.x; block < blocks.grid.count; block += gridDim.x) {
    if (blocks.records[block].non_finite != 0) repairer.propagate_non_finite(block);
  }
}

/// Direct sums fill the whole GPU and need no double, so up to some thousands of taps they are the quicker.
bool direct_sums_are_quicker(const BlocksCall& call, Index groups) {
  constexpr Index kMultiplyAddsPerSample = 2048;
  constexpr Index kGroupsThatFillAGpu = 64;
  const BlockGrid& grid = call.blocks.grid;
  return call.filter.taps_per_output() <= kMaxTapsInSingle &&
         call.filter.multiply_adds() * grid.z.step * grid.y.step * grid.x.step <=
             kMultiplyAddsPerSample * grid.samples() * ceil_div(kGroupsThatFillAGpu, groups);
}

}  // namespace

void repair_blocks(refocal::Stream& stream, const BlocksCall& call, std::byte* scratch, Index scratch_bytes) {
  constexpr Index kMaxGroups = 512;
  const Index groups =
      std::min({scratch_bytes / repair_group_bytes(call.blocks.grid), call.blocks.grid.count, kMaxGroups});
  REFOCAL_CHECK(groups >= 1);
  const bool directly = direct_sums_are_quicker(call, groups);
  if (directly) filter_failed_directly(stream, call.filter, call.blocks);
  call.visit([&](const auto& blocked) {
    repair_flagged<<<grid_for(groups), RepairGroup::kThreads, 0, handle_of(stream)>>>(blocked, call, scratch,
                                                                                      !directly);
  });
  REFOCAL_CUDA(cudaGetLastError());
}

}  // namespace refocal::cuda
