#pragma once

#include <string>
#include <vector>

#include "engine/fusion/kernel_layout.hpp"
#include "engine/fusion/loops.hpp"

namespace refocal {

/// One of a generated kernel's arguments, each of which has eight bytes.
struct KernelArgument {
  enum class Kind : std::uint8_t {
    /// The bits are the same in every launch.
    constant,
    /// These are of the input `which`, or of the output if that is the number of inputs. The stride is along `axis`.
    address,
    stride,
    /// The chunk's first index along the domain's `axis`.
    begin,
    /// The chunk's extent in the loop `which`.
    extent,
    /// The items are the lines of a kernel with a transform, and else the packs. Each line has `items_per_line`.
    items,
    items_per_line,
    /// This is what block_in_domain takes.
    period,
    counters,
  };

  Kind kind = Kind::constant;
  std::size_t which = 0;
  std::size_t axis = 0;
  std::uint64_t bits = 0;
};

struct GeneratedKernel {
  /// The source needs no other file. Of the domain's extents it has only those of a transformed axis, so one kernel
  /// serves arrays of many sizes.
  std::string source;
  std::vector<KernelArgument> arguments;
  std::vector<KernelLoop> loops;
  /// The name of each count that the kernel adds to.
  std::vector<std::string_view> counters;
  Index threads_per_block = 0;
  Index items_per_block = 0;
  /// How many samples of a line an item has, or 0 if it has all.
  Index samples_per_item = 0;
};

/// Writes the kernel for a term whose inputs and result are those of the signature.
GeneratedKernel generate_kernel(const Term& term, const KernelLayout& layout, const Signature& signature);

}  // namespace refocal
