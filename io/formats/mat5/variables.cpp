#include "io/formats/mat5/variables.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/conventions/matlab_class.hpp"
#include "io/formats/mat5/inflater.hpp"
#include "io/formats/mat5/mat5.hpp"
#include "io/sources/dense.hpp"

namespace refocal::mat5 {
namespace {

constexpr std::uint32_t kMatrix = 14;
constexpr std::uint32_t kCompressed = 15;
constexpr Index kTagBytes = 8;

enum Class : std::uint8_t { kCell = 1, kStruct, kObject, kChar, kSparse, kDouble, kUint64 = 15, kOpaque = 17 };

std::uint32_t read_word(const Fetch& fetch, Index position, std::endian order) {
  std::uint32_t word = 0;
  const std::span<std::byte> bytes = as_writable_bytes(std::span(&word, 1));
  fetch(position, bytes);
  to_native(order, Scalar::uint32, bytes.data(), std::ssize(bytes));
  return word;
}

void require(bool holds) {
  if (!holds) throw InputError("it is damaged: a variable's header makes no sense");
}

/// Goes forward through one top-level element, and reads only headers.
class Walker {
 public:
  Walker(Fetch fetch, std::endian order, Variable element, std::vector<Variable>& found)
      : fetch_(std::move(fetch)), order_(order), element_(std::move(element)), found_(found) {}

  /// `name` is empty at the top, where a variable has its own. Returns where the next starts.
  Index visit(Index position, std::string name) {
    constexpr std::uint32_t kComplexFlag = 0x800;
    constexpr std::uint32_t kLogicalFlag = 0x200;
    const Tag matrix = read_tag(fetch_, position, order_);
    require(matrix.type == kMatrix && std::ranges::count(name, '/') <= kDeepest);
    position = matrix.data;
    if (matrix.bytes == 0) {
      add({.name = name, .spec = ArraySpec{{0, 0}, {Scalar::float64}}});
      return matrix.next;
    }
    const std::vector<std::uint32_t> flags = take_words(position);
    require(!flags.empty());
    const std::uint32_t kind = flags[0] & 0xFFU;
    const std::vector<std::uint32_t> size = kind == kOpaque ? std::vector<std::uint32_t>() : take_words(position);
    const std::string own_name = take_text(position);
    if (name.empty() && own_name.empty()) return matrix.next;  // Where MATLAB keeps what its objects hold.
    if (name.empty()) name = '/' + own_name;

    const Shape shape(size.rbegin(), size.rend());
    const bool is_logical = (flags[0] & kLogicalFlag) != 0;
    // An opaque object's content lies elsewhere.
    const std::optional footprint =
        kind == kOpaque ? Footprint{} : Footprint{.bytes = static_cast<double>(matrix.bytes)};
    // Octave gives a sparse logical matrix the class of a full one, but more parts.
    if (is_logical && position < matrix.next && read_tag(fetch_, position, order_).next < matrix.next) {
      add({.name = name, .remark = kMatlabSparse, .unreadable = footprint});
    } else if (kind >= kDouble && kind <= kUint64) {
      const Scalar scalar = is_logical ? Scalar::logical : kMatlabClasses.at(kind - kDouble).second;
      element_count(shape);
      add({.name = name, .spec = ArraySpec{shape, {scalar, (flags[0] & kComplexFlag) != 0}}}, position);
    } else if (kind == kStruct && element_count(shape) == 1) {
      visit_fields(position, name);
    } else {
      add({.name = name, .remark = describe(kind), .unreadable = kind == kChar ? std::nullopt : footprint});
    }
    return matrix.next;
  }

 private:
  static constexpr Index kDeepest = 64;

  static const char* describe(std::uint32_t kind) {
    switch (kind) {
      case kCell: return kMatlabCell;
      case kStruct: return kMatlabStructs;
      case kChar: return kMatlabText;
      case kSparse: return kMatlabSparse;
      default: return kMatlabObject;
    }
  }

  void visit_fields(Index position, const std::string& name) {
    const std::vector<std::uint32_t> width = take_words(position);
    const std::string names = take_text(position);
    require(width.size() == 1 && (width[0] > 0 || names.empty()));
    for (std::size_t first = 0; first < names.size(); first += width[0])
      position = visit(position, text("{}/{}", name, names.substr(first, width[0]).c_str()));
  }

  void add(DatasetInfo info, Index numbers = 0) {
    if (info.spec) info.remark = element_.is_compressed ? "compressed" : "contiguous";
    Variable& variable = found_.emplace_back(element_);
    variable.info = std::move(info);
    variable.numbers = numbers;
  }

  std::string take_text(Index& position) {
    const Tag tag = read_tag(fetch_, position, order_);
    require(tag.bytes <= 16 * kMiB);
    std::string content(tag.bytes, '\0');
    fetch_(tag.data, as_writable_bytes(std::span(content)));
    position = tag.next;
    return content;
  }

  std::vector<std::uint32_t> take_words(Index& position) {
    std::string content = take_text(position);
    std::vector<std::uint32_t> words(content.size() / sizeof(std::uint32_t));
    const std::span<std::byte> bytes = as_writable_bytes(std::span(words));
    std::copy_n(reinterpret_cast<const std::byte*>(content.data()), bytes.size(), bytes.begin());
    to_native(order_, Scalar::uint32, bytes.data(), std::ssize(bytes));
    return words;
  }

  Fetch fetch_;
  std::endian order_;
  Variable element_;
  std::vector<Variable>& found_;
};

}  // namespace

Tag read_tag(const Fetch& fetch, Index position, std::endian order) {
  const std::uint32_t first = read_word(fetch, position, order);
  // Up to four bytes share the tag's eight.
  if (first > 0xFFFFU) return {first & 0xFFFFU, first >> 16U, position + kTagBytes / 2, position + kTagBytes};
  const Index bytes = read_word(fetch, position + kTagBytes / 2, order);
  const Index data = position + kTagBytes;
  return {first, bytes, data, data + (first == kCompressed ? bytes : round_up(bytes, kTagBytes))};
}

std::optional<Scalar> scalar_of(const Tag& tag) {
  using enum Scalar;
  constexpr std::array<std::optional<Scalar>, 14> kTypes{
      {{}, int8, uint8, int16, uint16, int32, uint32, float32, {}, float64, {}, {}, int64, uint64}};
  return tag.type < kTypes.size() ? kTypes.at(tag.type) : std::nullopt;
}

Fetch fetch_plain(const std::shared_ptr<const platform::File>& file, Index offset, Index bytes) {
  return [=](Index position, std::span<std::byte> into) {
    if (position + std::ssize(into) > bytes) throw InputError("it is truncated or damaged");
    file->read(offset + position, into.data(), std::ssize(into));
  };
}

std::endian order_of(const platform::File& file) {
  char mark = 0;
  file.read(kMat5HeaderBytes - 1, reinterpret_cast<std::byte*>(&mark), 1);
  return mark == 'M' ? std::endian::little : std::endian::big;
}

std::vector<Variable> read_variables(const std::shared_ptr<const platform::File>& file) {
  const std::endian order = order_of(*file);
  const Index size = file->size();
  std::vector<Variable> found;
  for (Index position = kMat5HeaderBytes; position < size;) {
    const Tag tag = read_tag(fetch_plain(file, 0, size), position, order);
    if (tag.data + tag.bytes > size) throw InputError("it is truncated");
    if (tag.type == kCompressed) {
      Inflater inflater(file, tag.data, tag.bytes);
      const Fetch fetch = [&](Index at, std::span<std::byte> into) { inflater.read(at, into); };
      Walker(fetch, order, {.offset = tag.data, .bytes = tag.bytes, .is_compressed = true}, found).visit(0, "");
    } else {
      const Variable element{.offset = position, .bytes = tag.data + tag.bytes - position};
      Walker(fetch_plain(file, element.offset, element.bytes), order, element, found).visit(0, "");
    }
    position = tag.next;
  }
  return found;
}

}  // namespace refocal::mat5
