#pragma once

// A chunk is a box in the domain of a pass's last step. Cutting that domain along an axis cuts the other steps and
// the arrays too, and this works out how.

#include <optional>
#include <vector>

#include "engine/graph/graph.hpp"

namespace refocal {

/// One input of one node.
struct Argument {
  std::size_t node = 0;
  std::size_t input = 0;

  auto operator<=>(const Argument&) const = default;
};

/// A window between an axis of a domain and an axis of an array.
struct Link {
  Window window;
  Index domain_extent = 0;
  Index array_extent = 0;

  /// Such a link passes an interval on as it is, even a wrapped one.
  [[nodiscard]] bool is_identity() const { return window.is_pointwise() && domain_extent == array_extent; }
  bool operator==(const Link&) const = default;
};

/// The part of an array or a domain that a chunk needs: the chunk's own interval, taken through `links` in turn.
struct Demand {
  /// With none, the cut does not matter, and all of it is needed.
  std::optional<std::size_t> axis;
  std::vector<Link> links;

  [[nodiscard]] bool wraps() const { return !links.empty() && links.back().window.boundary == Boundary::circular; }
  bool operator==(const Demand&) const = default;
};

/// What a cut along one axis does to a pass.
struct Cut {
  /// Whether each node's and each array's region depends on where the cut falls.
  std::vector<bool> moves_node;
  std::vector<bool> moves_array;
  /// For each of the pass's inputs, what all of its readers need together.
  std::vector<Demand> input_demands;
  /// The nodes whose region is not simply what one reader asks for: those that end a branch, and those whose readers
  /// ask for different halos.
  std::vector<std::pair<std::size_t, Demand>> node_demands;
  /// The arguments that need less of their array than the chunk has.
  std::vector<Argument> cropped;
  /// The outputs that the chunk has with a halo, and the axis along which that is left out when they are written.
  std::vector<std::pair<ArrayId, std::size_t>> trimmed;
  /// The outputs that lack this axis, so that chunks along it give partial results.
  std::vector<ArrayId> accumulated;
  /// The most samples that neighbouring chunks both read, and the most that any one step asks for.
  Index halo = 0;
  Index widest_step_halo = 0;
  /// The longest chunk that any step asks for, and that any prefers on a GPU.
  Index worthwhile = 1;
  Index preferred = 1;
  /// Chunks that are a multiple of this long start where a window with a divisor moves on, and so share fewer inputs.
  Index alignment = 1;
};

/// One for each axis of the last step's domain. It is empty where the pass cannot be cut.
using Cuts = std::vector<std::optional<Cut>>;

/// Any of the cuts can be made together.
Cuts find_cuts(const Graph& pass);

}  // namespace refocal
