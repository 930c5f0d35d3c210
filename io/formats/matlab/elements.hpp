#pragma once

// What lies in MATLAB's cells and arrays of structs, in a file of any version. Its names are as in /data{3} and
// /s(2)/rf, where one index counts the elements from 1.

#include "engine/runtime/endpoint.hpp"
#include "io/common/catalogue.hpp"

namespace refocal {

/// A variable, or a part of one. Threads may use it at once. Its functions throw InputError.
class MatlabValue : public Interface {
 public:
  enum class Kind : std::uint8_t { numbers, cell, structs, other };

  struct Header {
    Kind kind = Kind::other;
    /// Of a cell's elements, or of structs.
    Index count = 0;
    std::vector<std::string> fields;
    /// What it holds, if that is of another kind.
    std::string remark;
  };

  [[nodiscard]] virtual const Header& header() const = 0;

  /// A cell's element, or one field of one struct. Both count from 0.
  [[nodiscard]] virtual std::shared_ptr<const MatlabValue> child(Index element, Index field) const = 0;

  /// Only for numbers.
  [[nodiscard]] virtual std::unique_ptr<Source> open() const = 0;
};

/// The variable that such a name starts with, as /s does /s(2)/rf.
std::string matlab_variable_of(const std::string& dataset);

/// Opens what the address names in its variable. A cell that is named whole, and a field of all of an array's structs,
/// have the elements along a new first axis. Throws InputError.
std::unique_ptr<Source> open_matlab_element(std::shared_ptr<const MatlabValue> variable, const Address& address);

}  // namespace refocal
