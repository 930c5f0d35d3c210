#pragma once

// A step may say what it computes as a tree of terms. The trees of neighbouring steps can then be joined, and compiled
// into one kernel, so that the arrays between them are never stored.

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/core/array_spec.hpp"
#include "engine/core/boundary.hpp"

namespace refocal {

struct Term {
  /// The elements of an array, broadcast as the step's signature says.
  struct Input {
    /// In a step's term, this is the number of the step's input. While terms are being joined, it is the array's id
    /// instead. Fusion also fills in the members below.
    std::size_t source = 0;
    /// The type that the step takes the bits for. By default it is the array's own.
    std::optional<DType> dtype;
    /// The domain axis behind each of the array's axes. One of length 1 has none.
    std::vector<std::optional<std::size_t>> axes;
  };

  /// The element's index along a domain axis.
  struct Position {
    std::size_t axis = 0;
  };

  /// A function of the arguments' elements.
  struct Formula {
    DType result;
    /// CUDA statements that end in a return. They see the arguments as x0, x1 and so on, `numbers[i]` in the result's
    /// precision, and `count0` and so on. No text of the user's may be in it.
    std::string body;
    /// The text of each header that the body needs, as the build embeds it.
    std::vector<std::string_view> headers;
    /// These are the kernel's arguments, so other values need no other kernel.
    std::vector<double> numbers;
    /// The name in the diagnostics of each count.
    std::vector<std::string_view> counters;
    /// About how many instructions the body compiles to.
    Index size = 1;
    /// Whether generated code beats the step's own kernel even with no neighbour to join.
    bool is_faster_alone = false;
  };

  /// Pads, crops or rotates an axis: output i is input i + offset, or what the boundary puts there.
  struct Reframing {
    std::size_t axis = 0;
    Index inputs = 0;
    Index outputs = 0;
    Index offset = 0;
    Boundary boundary = Boundary::zero;
  };

  /// An unscaled DFT of complex numbers along one axis.
  struct Transform {
    std::size_t axis = 0;
    Index size = 0;
    Scalar precision = Scalar::float32;
    bool inverse = false;
    /// This means what it does in a formula.
    bool is_faster_alone = true;
  };

  std::variant<Input, Position, Formula, Reframing, Transform> what;
  std::vector<Term> arguments;

  static Term input(std::size_t number, std::optional<DType> dtype = {}) { return {Input{number, dtype}}; }

  /// Returns null if the term is of another kind.
  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&what);
  }

  /// Calls `visit` for each term of the tree, and for its arguments before it.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Term& argument : arguments) argument.for_each(visit);
    visit(*this);
  }
};

}  // namespace refocal
