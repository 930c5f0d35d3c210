#pragma once

#include "engine/core/boundary.hpp"
#include "pipeline/graph_builder.hpp"

namespace refocal {

/// Adds the steps that multiply the spectra of whole frames or volumes by gains. Real rows of an even size are packed
/// in pairs, so a loop can keep them that way and treat both parts alike.
class FourierFilter {
 public:
  /// `samples` is of a working type, and the axes are in ascending order. The transforms pad it with zeros to `padded`.
  /// Along the last of the axes that is possible only for real rows, to an even size of at least 4. The builder must
  /// outlive this.
  FourierFilter(GraphBuilder& builder, ArraySpec samples, std::vector<std::size_t> axes, Shape padded);

  /// Gives complex numbers, with the last axis padded. The other axes may be shorter than those of `samples`.
  [[nodiscard]] ArrayId pack(ArrayId samples) const;
  [[nodiscard]] ArrayId unpack(ArrayId packed) const;

  /// The transforms' length along each of the filter's axes.
  [[nodiscard]] Shape sizes() const;
  /// Gains are complex and have this shape, with only the filter's axes. Each axis starts at frequency 0.
  [[nodiscard]] Shape bins() const;
  /// The gain that changes nothing, as the transforms are not scaled.
  [[nodiscard]] double unit_gain() const;
  /// The transform of a kernel that is no larger than the sizes, and whose tap at `origin` lies at 0.
  [[nodiscard]] ArrayId transfer_function(ArrayId kernel, const Shape& origin) const;

  /// Returns packed samples, whose padding along the last axis is no longer 0. Each other axis is padded by `boundary`
  /// just before its own transform, so that the earlier ones have fewer lines.
  [[nodiscard]] ArrayId apply(ArrayId packed, ArrayId gains, Boundary boundary = Boundary::zero) const;

 private:
  [[nodiscard]] ArrayId transform(ArrayId array, std::size_t axis, bool inverse, Index size, Index outputs) const;

  GraphBuilder& builder_;
  ArraySpec samples_;
  std::vector<std::size_t> axes_;
  Shape padded_;
  /// In a row, or 0 if the samples are not paired.
  Index pairs_ = 0;
  ArrayId forward_weights_ = 0;
  ArrayId inverse_weights_ = 0;
};

}  // namespace refocal
