#pragma once

// This is the interface of a back end, as the scheduler and the steps see it. Only the thread that runs the job calls
// it.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/backends/fft.hpp"
#include "engine/core/buffer.hpp"
#include "engine/core/gpu_traits.hpp"
#include "engine/core/interface.hpp"
#include "engine/core/runs.hpp"

namespace refocal {

enum class Backend : std::uint8_t { cpu, cuda };

inline constexpr bool kBuiltWithCuda = REFOCAL_WITH_CUDA;

enum class MemoryKind : std::uint8_t { pageable, pinned, device };

/// A point in a stream's work. `reached` and `wait` throw if work before it has failed.
class Event : public Interface {
 public:
  [[nodiscard]] virtual bool reached() = 0;
  virtual void wait() = 0;
  /// Both events must have been reached.
  [[nodiscard]] virtual double seconds_since(const Event& earlier) const = 0;
};

/// A queue of work that runs in order, while the caller goes on.
class Stream : public Interface {
 public:
  [[nodiscard]] virtual Backend backend() const = 0;

  virtual void copy(const Runs& runs, const std::byte* from, std::byte* to) = 0;
  virtual void transform(const FftLayout& layout, const std::byte* from, std::byte* to, std::span<std::byte> work) = 0;
  virtual void record(Event& event) = 0;

  /// Waits until nothing runs, and forgets any failure.
  virtual void drain() noexcept = 0;
};

class Device : public Interface {
 public:
  /// The name that the `device` setting uses, such as "cpu" or "cuda:0".
  [[nodiscard]] virtual std::string id() const = 0;
  /// A name to show to users, such as "NVIDIA H200" or "8 threads".
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual Backend backend() const = 0;

  [[nodiscard]] virtual std::optional<GpuTraits> gpu() const { return std::nullopt; }
  /// Returns 90 for compute capability 9.0, and 0 on the CPU.
  [[nodiscard]] int compute_capability() const { return gpu().value_or(GpuTraits{}).capability; }

  /// Whether another part of the process has reset the GPU. All that was made on it can then only be destroyed.
  [[nodiscard]] virtual bool was_reset() const { return false; }

  /// Makes this the calling thread's device.
  virtual void activate() {}

  /// Whether steps can work on such memory where it lies.
  [[nodiscard]] virtual bool computes_on(MemoryKind kind) const = 0;
  /// Whether a stream can copy such memory without the host's help.
  [[nodiscard]] virtual bool copies(MemoryKind kind) const = 0;

  [[nodiscard]] virtual Index free_bytes() const = 0;
  [[nodiscard]] virtual Buffer allocate(Index bytes) = 0;
  [[nodiscard]] virtual Buffer allocate_pinned(Index bytes) = 0;

  /// Copies in either direction and synchronises, so it is only for set-up and for reading counters.
  virtual void copy_now(const void* from, void* to, Index bytes) = 0;

  /// Streams must not outlive the device.
  [[nodiscard]] virtual std::unique_ptr<Stream> make_stream() = 0;
  [[nodiscard]] virtual std::unique_ptr<Event> make_event() = 0;

  /// Makes the plan that Stream::transform would otherwise make on first use.
  virtual void reserve(const FftLayout& layout) = 0;

  template <class T>
  [[nodiscard]] Buffer upload(const std::vector<T>& values) {
    Buffer buffer = allocate(static_cast<Index>(values.size() * sizeof(T)));
    copy_now(values.data(), buffer.data(), buffer.bytes());
    return buffer;
  }
};

}  // namespace refocal
