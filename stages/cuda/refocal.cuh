// This is what a kernel of the `cuda` stage sees. The stage defines the REFOCAL_ macros, and includes this before the
// source.
#ifndef REFOCAL_CUH
#define REFOCAL_CUH

namespace refocal {

using Index = long long;

/// The pipeline's precision, which is float or double.
using Real = REFOCAL_REAL;
/// An element is a Real, or for complex data a float2 or double2 with the real part in x.
using Sample = REFOCAL_SAMPLE;
inline constexpr bool kComplex = sizeof(Sample) != sizeof(Real);

/// Axes are in file order: the last varies fastest.
inline constexpr int kRank = REFOCAL_RANK;

/// How far the input extends beyond the output, on both sides of an axis.
__device__ constexpr Index halo(int axis) {
  constexpr Index kHalo[kRank] = {REFOCAL_HALO};
  return kHalo[axis];
}

/// A double, or an array of them, for each of the stage's `parameters`.
struct Parameters {
  REFOCAL_PARAMETERS;
};

class Point;

/// A box of the array. A loop over it gives each point to one thread of the launch.
struct Chunk {
  /// The sample under the first output. The halo lies round the box, and is filled beyond the array's edges.
  const Sample* input;
  /// The output is dense, and the kernel must write all of it.
  Sample* output;
  /// Counts reads beyond the halo.
  unsigned long long* strays;
  Index count;
  Index size[kRank];
  Index input_stride[kRank];
  /// Where the box starts in the whole array, and that array's shape.
  Index first[kRank];
  Index extent[kRank];
  Parameters parameters;

  struct Iterator {
    const Chunk& chunk;
    Index offset;

    __device__ Point operator*() const;
    __device__ void operator++() { offset += Index{gridDim.x} * blockDim.x; }
    __device__ bool operator!=(Index end) const { return offset < end; }
  };

  __device__ Iterator begin() const { return {*this, Index{blockIdx.x} * blockDim.x + threadIdx.x}; }
  __device__ Index end() const { return count; }
};

/// One output, and the inputs round it.
class Point {
 public:
  __device__ Point(const Chunk& chunk, Index offset)
      : chunk_(chunk), input_(chunk.input), output_(chunk.output + offset) {
    for (int axis = kRank - 1; axis >= 0; --axis) {
      const Index along = axis == 0 ? offset : offset % chunk.size[axis];
      offset /= chunk.size[axis];
      input_ += along * chunk.input_stride[axis];
      index_[axis] = chunk.first[axis] + along;
    }
  }

  /// The input at these offsets along the last axes, as in in(dy, dx); with none, at the point itself.
  template <class... Offsets>
  __device__ Sample in(Offsets... offsets) const {
    static_assert(sizeof...(Offsets) <= kRank, "more offsets than the array has axes");
    const Sample* sample = input_;
    [[maybe_unused]] int axis = kRank - static_cast<int>(sizeof...(Offsets));
    ((sample += stride_to(offsets, axis++)), ...);
    return *sample;
  }

  __device__ Sample& out() const { return *output_; }

  /// The point's place in the whole array, from 0. A negative axis counts from the last.
  __device__ Index index(int axis) const { return index_[axis < 0 ? axis + kRank : axis]; }

 private:
  __device__ Index stride_to(Index offset, int axis) const {
    if (offset >= -halo(axis) && offset <= halo(axis)) return offset * chunk_.input_stride[axis];
    atomicAdd(chunk_.strays, 1);
    return 0;
  }

  const Chunk& chunk_;
  const Sample* input_;
  Sample* output_;
  Index index_[kRank]{};
};

__device__ inline Point Chunk::Iterator::operator*() const { return {chunk, offset}; }

}  // namespace refocal

#endif
