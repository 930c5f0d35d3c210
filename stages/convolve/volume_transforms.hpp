#pragma once

#include <map>

#include "engine/fusion/fuse.hpp"
#include "stages/convolve/blocking.hpp"

namespace refocal {

/// A block's transform over y and x, for so many planes.
FftLayout over_planes(FftLayout layout, Index planes);
/// What finishes the transform of one block's planes.
FftLayout along_z(const Blocking& blocking);

/// Takes blocks of three axes to their spectra, multiplies those by gains, and takes them back. With fusion, one
/// generated kernel does all that happens along z, which spares four trips through memory.
class VolumeTransforms {
 public:
  VolumeTransforms(Device& device, const std::optional<Fusion>& fusion) : device_(device), fusion_(fusion) {}

  void reserve(const Blocking& blocking);

  /// The blocks are laid out as `blocking` says, and their results replace their samples.
  void filter(Stream& stream, const Blocking& blocking, const std::byte* gains, std::span<std::byte> blocks);

 private:
  struct Kernel {
    std::shared_ptr<const Step> step;
    std::unique_ptr<Operation> operation;
  };

  /// Returns null if there is no generated kernel for such blocks.
  Operation* kernel_for(const Blocking& blocking);

  Device& device_;
  std::optional<Fusion> fusion_;
  /// These are by the shape of the spectra.
  std::map<Shape, Kernel> kernels_;
};

}  // namespace refocal
