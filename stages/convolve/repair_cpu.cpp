#include "stages/convolve/repair_cpu.hpp"

#include <numeric>

#include "engine/backends/cpu/stream.hpp"
#include "engine/backends/cpu/vectorised.hpp"
#include "ops/scratch.hpp"
#include "stages/convolve/block_repair.hpp"

namespace refocal::cpu {

namespace {

/// Up to so many multiply-adds for each output, direct sums are quicker than transforms in double.
constexpr Index kMaxMultiplyAddsToRedo = 400;

void redo_directly(const BlocksCall& call, Index block) {
  const BlockGrid& grid = call.blocks.grid;
  FilterCall part = call.filter;
  const Site corner = grid.corner_of(block, part.layout);
  const DType input = part.input_type;
  part.input += corner.box.input * input.bytes();
  part.output += corner.output_offset(part.layout) * DType{input.scalar, input.complex || part.complex_taps}.bytes();
  const auto narrow = [](WindowedAxis& axis, Index first, Index outputs) {
    axis.start += first;
    axis.outputs = std::min(outputs, axis.outputs - first);
  };
  narrow(part.layout.z, corner.z, grid.z.step);
  narrow(part.layout.y, corner.y, grid.y.step);
  narrow(part.layout.x, corner.x, grid.x.step);
  part.layout.boxes = 1;
  CallingThread thread;
  filter_directly_now(thread, part);
}

}  // namespace

/// On a CPU a group is one thread, though its transforms may use more.
template <class Sample>
class Repairer::Group {
 public:
  using Value = Sample;

  Group(const Repairer& owner, std::span<std::byte> scratch, Executor& executor)
      : owner_(owner),
        executor_(executor),
        sample_count_(element_count(owner.forward_.sizes)),
        bin_count_(element_count(owner.forward_.spectrum_sizes())),
        samples_(carve<Value>(scratch, sample_count_)),
        gains_(carve<Bin>(scratch, bin_count_)),
        bins_(kIsComplex<Value> ? reinterpret_cast<Bin*>(samples_) : carve<Bin>(scratch, bin_count_)),
        work_(scratch) {}

  [[nodiscard]] Value* samples() const { return samples_; }
  [[nodiscard]] Count* counts() const { return reinterpret_cast<Count*>(work_.data()); }
  static double max(double value) { return value; }
  static double sum(double value) { return value; }

  template <class Visit>
  static void for_each_row(Index planes, Index rows, Index columns, const Visit& visit) {
    for (Index z = 0; z < planes; ++z) {
      for (Index y = 0; y < rows; ++y) visit(z, y, Columns(0, columns, 1));
    }
  }

  void keep_as_gains() const { transform(*owner_.forward_plan_, owner_.forward_, samples_, gains_); }

  void filter() const {
    transform(*owner_.forward_plan_, owner_.forward_, samples_, bins_);
    vectorised([&] { std::transform(bins_, bins_ + bin_count_, gains_, bins_, std::multiplies<>()); });
    transform(*owner_.inverse_plan_, owner_.inverse_, bins_, samples_);
  }

  void accumulate_rows() const {
    const Index columns = owner_.forward_.sizes.back();
    for (Count* row = counts(); row < counts() + sample_count_; row += columns)
      std::partial_sum(row, row + columns, row);
  }

 private:
  using Bin = Complex<double>;

  void transform(const Fft& plan, const FftLayout& layout, const void* from, void* to) const {
    plan.run(layout, static_cast<const std::byte*>(from), static_cast<std::byte*>(to), work_, executor_);
  }

  const Repairer& owner_;
  Executor& executor_;
  Index sample_count_;
  Index bin_count_;
  Value* samples_;
  Bin* gains_;
  Bin* bins_;
  std::span<std::byte> work_;
};

Repairer::Repairer(const Shape& block, bool complex)
    : forward_{complex ? FftKind::forward : FftKind::real_to_complex, Scalar::float64, 1, block},
      inverse_{complex ? FftKind::inverse : FftKind::complex_to_real, Scalar::float64, 1, block} {}

Index Repairer::group_bytes() const {
  const Index real_samples = forward_.is_real() ? element_count(forward_.sizes) * Index{sizeof(double)} : 0;
  const Index spectrum = element_count(forward_.spectrum_sizes()) * forward_.complex_bytes();
  return carved_bytes(real_samples) + 2 * carved_bytes(spectrum) + carved_bytes(forward_.work_bytes());
}

void Repairer::enqueue(refocal::Stream& stream, const BlocksCall& call, std::span<std::byte> scratch) {
  dynamic_cast<Stream&>(stream).post([this, call, scratch](Executor& executor) {
    const Blocks& blocks = call.blocks;
    if (blocks.summary->failed != 0 && call.filter.multiply_adds() <= kMaxMultiplyAddsToRedo) {
      executor.parallel_for(blocks.grid.count, [&](Index block) {
        if (blocks.records[block].failed != 0) redo_directly(call, block);
      });
    } else if (blocks.summary->failed != 0) {
      run(call, &BlockRecord::failed, scratch, executor);
    }
    if (blocks.summary->non_finite != 0) run(call, &BlockRecord::non_finite, scratch, executor);
  });
}

void Repairer::run(const BlocksCall& call, unsigned BlockRecord::* flag, std::span<std::byte> scratch,
                   Executor& executor) {
  std::call_once(planned_, [&] {
    forward_plan_ = FftPlans().find(forward_);
    inverse_plan_ = FftPlans().find(inverse_);
  });
  const Index bytes = group_bytes();
  const Index groups = std::min<Index>(std::ssize(scratch) / bytes, executor.threads());
  REFOCAL_CHECK(groups >= 1);
  std::atomic<Index> next = 0;
  executor.parallel_for(groups, [&](Index number) {
    call.visit([&]<class In, class Tap>(const BlockedChunk<In, Tap>& blocked) {
      Group<InDouble<Product<In, Tap>>> group(*this, scratch.subspan(number * bytes, bytes), executor);
      BlockRepairer repairer(blocked, call, group);
      for (Index block = 0; (block = next++) < call.blocks.grid.count;) {
        if (call.blocks.records[block].*flag == 0) continue;
        flag == &BlockRecord::failed ? repairer.redo_in_double(block) : repairer.propagate_non_finite(block);
      }
    });
  });
}

}  // namespace refocal::cpu
