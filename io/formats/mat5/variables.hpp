#pragma once

// The structure of a MAT file of version 5, which `save -v6` and `save -v7` write.

#include <bit>
#include <functional>

#include "engine/platform/file.hpp"
#include "io/common/catalogue.hpp"
#include "io/formats/matlab/elements.hpp"

namespace refocal::mat5 {

/// Fills the span from a position within one of the file's top-level elements, as it is once inflated.
using Fetch = std::function<void(Index, std::span<std::byte>)>;

/// For an element that is not compressed.
Fetch fetch_plain(const std::shared_ptr<const platform::File>& file, Index offset, Index bytes);

/// What heads each piece of data.
struct Tag {
  std::uint32_t type = 0;
  Index bytes = 0;
  /// Where the data starts, and where the next tag does.
  Index data = 0;
  Index next = 0;
};

Tag read_tag(const Fetch& fetch, Index position, std::endian order);

/// Nothing if such a tag does not head numbers.
std::optional<Scalar> scalar_of(const Tag& tag);

/// What heads a value of any class.
struct Matrix {
  Tag tag;
  /// Only a top-level variable has one.
  std::string name;
  MatlabValue::Header header;
  /// Set for numbers.
  ArraySpec spec;
  /// Where its numbers or its first element start.
  Index content = 0;
  /// Whether it is an object whose content lies elsewhere.
  bool is_opaque = false;
};

/// It only reads forward. Throws InputError.
Matrix read_matrix(const Fetch& fetch, Index position, std::endian order);

/// A top-level variable, or a field of a struct.
struct Variable {
  DatasetInfo info;
  /// Where its top-level element lies in the file.
  Index offset = 0;
  Index bytes = 0;
  bool is_compressed = false;
  /// Within that element, of its real part's tag.
  Index numbers = 0;
};

std::endian order_of(const platform::File& file);

/// Throws InputError.
std::vector<Variable> read_variables(const std::shared_ptr<const platform::File>& file);

}  // namespace refocal::mat5
