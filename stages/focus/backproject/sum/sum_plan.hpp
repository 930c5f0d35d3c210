#pragma once

#include "stages/focus/backproject/sum/image_spread.hpp"
#include "stages/focus/backproject/sum/stacks.hpp"
#include "stages/focus/backproject/sum/upsampling.hpp"

namespace refocal::backproject {

/// What a sum step does. Its inputs are the traces (kept..., batch..., summed..., samples), a record for each of
/// (kept..., summed...), and then either the tables or a list of points, if there are any. Its result is
/// (batch..., kept..., image...).
struct SumSpec {
  ArraySpec traces;
  std::size_t kept_axes = 0;
  std::size_t summed_axes = 0;
  double speed = 0;
  Sending sending = Sending::from_receiver;
  /// The f-numbers of straight rays.
  double f_number = 0;
  double tx_f_number = 0;
  /// The tables of the way back, and of the way out if that has its own. With none, rays are straight.
  std::vector<ArraySpec> tables;
  Upsampling linear;
  /// For stacks of frames on a GPU.
  Upsampling five_taps;
  bool allows_half = false;

  [[nodiscard]] std::size_t batch_axes() const { return traces.rank() - 1 - kept_axes - summed_axes; }
};

/// How many frames and traces a chunk has for each image, or a block of it that is upsampled at a time.
struct Counts {
  Index frames = 0;
  Index traces = 0;
};

/// Chooses the kernels, and how much they take at a time. The choice does not depend on the chunks, so that a cap does
/// not change the result.
class SumPlan {
 public:
  SumPlan(SumSpec spec, const Image& image);

  [[nodiscard]] const SumSpec& spec() const { return spec_; }
  [[nodiscard]] const ImageSpread& spread() const { return spread_; }

  /// The frames that a chunk should have.
  [[nodiscard]] Index worthwhile_frames() const { return worthwhile_frames_; }

  /// How a GPU sums stacks of frames, or nothing if it interpolates linearly as the CPU does.
  [[nodiscard]] std::optional<StackMethod> stack_method(bool has_tensor_cores) const;

  /// These serve a stack method, or with none the linear one.
  [[nodiscard]] const Upsampling& upsampling(std::optional<StackMethod> method) const;
  [[nodiscard]] Tiling tiling(const Shape& part, std::optional<StackMethod> method) const;
  [[nodiscard]] Counts block_of(Counts chunk, std::optional<StackMethod> method) const;
  [[nodiscard]] Index table_bytes(std::optional<StackMethod> method) const;

  /// Whether paths within these tiles need double precision.
  [[nodiscard]] bool needs_double(const Tiling& tiling) const;

  /// These are enough for any device.
  [[nodiscard]] Index constant_bytes() const;
  [[nodiscard]] Index scratch_bytes(Counts chunk) const;

 private:
  [[nodiscard]] Index max_tables(std::optional<StackMethod> method) const;

  SumSpec spec_;
  Shape image_;
  ImageSpread spread_;
  Index worthwhile_frames_ = 0;
};

}  // namespace refocal::backproject
