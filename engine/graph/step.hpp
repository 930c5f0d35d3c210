#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/interface.hpp"
#include "engine/core/window.hpp"
#include "engine/graph/diagnostics.hpp"
#include "engine/graph/term.hpp"

namespace refocal {

class Device;
class Stream;
struct Fusion;
struct Graph;

/// An index into Graph::arrays.
using ArrayId = std::size_t;

/// One of the axes that a step loops over. Together they are its domain.
struct DomainAxis {
  Index extent = 0;
  /// False if the step must see all of the axis at once, as a transform must.
  bool divisible = true;
  /// Shorter chunks repeat or forgo enough work to be slower, so only the caps on memory may force them.
  Index worthwhile = 1;
  /// A GPU gains from chunks up to this long. They give way to its limits before any axis falls below `worthwhile`.
  Index preferred = 1;
};

/// Says what a step needs of one axis of an input.
struct AxisUse {
  /// The domain axis that moves the window. With none, the step needs the whole axis.
  std::optional<std::size_t> follows;
  Window window;
};

/// How partial results are joined when a domain axis that an output lacks is cut.
enum class Accumulation : std::uint8_t { none, sum, min, max };

struct StepOutput {
  DType dtype;
  /// The domain axis behind each of the output's axes, in any order.
  std::vector<std::size_t> axes;
  Accumulation accumulation = Accumulation::none;
};

/// All that the planner knows of a step's arrays.
struct Signature {
  std::string name;
  std::vector<DomainAxis> domain;
  std::vector<std::vector<AxisUse>> inputs;
  std::vector<StepOutput> outputs;
  /// True if the step never asks where a chunk lies, so that a wrapped halo may pass through it.
  bool position_free = false;
  /// About how many multiply-adds each point of the domain takes: in the first output's precision, and besides those in
  /// double. That bounds the chunks, so that no launch runs long.
  double work = 1;
  double work_in_double = 0;
  /// True if storing the result costs far less than computing it again, so that no pass may repeat the step.
  bool is_costly = false;

  /// Most signatures start from this one, which maps one input of this shape to one output, element for element.
  static Signature elementwise(std::string name, const Shape& shape, DType result);

  [[nodiscard]] Shape extents() const;
  /// The multiply-adds for a tile of the domain, where one in double counts as `cost_of_double`.
  [[nodiscard]] double work_for(const Shape& tile, double cost_of_double) const;
};

/// One chunk's work for one step. Each block holds just the region that the signature asks for.
struct Launch {
  Region domain;
  std::vector<ConstBlock> inputs;
  std::vector<Block> outputs;
  std::span<std::byte> scratch;
};

/// A step made ready for one device. Its constants are there, and it serves all of that device's streams.
class Operation : public Interface {
 public:
  /// This is called during set-up for typical chunks, so that enqueue finds its FFT plans made.
  virtual void reserve(const Shape& /*tile*/) {}

  /// Enqueues one chunk's work. It must neither wait nor change its inputs.
  virtual void enqueue(Stream& stream, const Launch& launch) = 0;

  /// Reports what the operation has noticed since the last call. The streams are idle when it is called.
  virtual void conclude(Diagnostics& /*diagnostics*/) {}
};

/// The unit that stages lower to. It is immutable, and knows no device.
class Step : public Interface {
 public:
  explicit Step(Signature signature) : signature_(std::move(signature)) {}

  [[nodiscard]] const Signature& signature() const { return signature_; }

  /// The device memory that is needed while a tile of the domain runs. It must not be less for a larger tile.
  [[nodiscard]] virtual Index scratch_bytes(const Shape& /*tile*/) const { return 0; }

  /// The device memory that the operation keeps for as long as it lives.
  [[nodiscard]] virtual Index constant_bytes() const { return 0; }

  /// One step that does this and then `next`, if there is such a step and it is faster.
  [[nodiscard]] virtual std::shared_ptr<const Step> merged_with(const Step& /*next*/) const { return nullptr; }

  /// What the step computes, if a generated kernel can do that. Its one output must have the domain's axes, in order.
  [[nodiscard]] virtual std::optional<Term> term() const { return std::nullopt; }

  /// For a step that holds others: the same step with those fused, if any can be.
  [[nodiscard]] virtual std::shared_ptr<const Step> fused_inside(const Fusion& /*fusion*/) const { return nullptr; }

  /// Adds steps that do the same more slowly but in less memory, and returns their outputs. A step that cannot be
  /// divided returns none.
  virtual std::vector<ArrayId> unfold(Graph& /*graph*/, const std::vector<ArrayId>& /*inputs*/) const { return {}; }

  /// Throws InputError if the step cannot run on this device. It allocates nothing there.
  virtual void check(const Device& /*device*/) const {}

  /// Compiles the kernels that `prepare` would, so that several steps can do so at once. Any thread may call it.
  virtual void compile(int /*compute_capability*/) const {}

  /// The operation may refer to this step, which outlives it.
  [[nodiscard]] virtual std::unique_ptr<Operation> prepare(Device& device) const = 0;

 private:
  Signature signature_;
};

}  // namespace refocal
