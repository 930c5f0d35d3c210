#include "io/formats/mat5/variables.hpp"

#include <algorithm>
#include <map>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/conventions/matlab_class.hpp"
#include "io/formats/mat5/mat5.hpp"
#include "io/sources/dense.hpp"
#include "io/sources/inflater.hpp"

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

/// Takes the pieces of a header one after the other.
struct HeaderReader {
  std::string take_text() {
    const Tag tag = read_tag(fetch, position, order);
    require(tag.bytes <= 16 * kMiB);
    std::string content(tag.bytes, '\0');
    fetch(tag.data, as_writable_bytes(std::span(content)));
    position = tag.next;
    return content;
  }

  std::vector<std::uint32_t> take_words() {
    std::string content = take_text();
    std::vector<std::uint32_t> words(content.size() / sizeof(std::uint32_t));
    const std::span<std::byte> bytes = as_writable_bytes(std::span(words));
    std::copy_n(reinterpret_cast<const std::byte*>(content.data()), bytes.size(), bytes.begin());
    to_native(order, Scalar::uint32, bytes.data(), std::ssize(bytes));
    return words;
  }

  std::vector<std::string> take_fields() {
    const std::vector<std::uint32_t> width = take_words();
    const std::string names = take_text();
    require(width.size() == 1 && (width[0] > 0 || names.empty()));
    std::vector<std::string> fields;
    for (std::size_t first = 0; first < names.size(); first += width[0])
      fields.emplace_back(names.substr(first, width[0]).c_str());
    return fields;
  }

  const Fetch& fetch;
  std::endian order;
  Index position;
};

/// Goes forward through one top-level element, and reads only headers. It stays out of cells and arrays of structs,
/// which would have to be inflated whole.
class Walker {
 public:
  Walker(Fetch fetch, std::endian order, Variable element, std::vector<Variable>& found)
      : fetch_(std::move(fetch)), order_(order), element_(std::move(element)), found_(found) {}

  /// `name` is empty at the top, where a variable has its own. Returns where the next starts.
  Index visit(Index position, std::string name) {
    using enum MatlabValue::Kind;
    require(std::ranges::count(name, '/') <= kDeepest);
    const Matrix matrix = read_matrix(fetch_, position, order_);
    const MatlabValue::Header& header = matrix.header;
    if (name.empty() && matrix.name.empty()) return matrix.tag.next;  // Where MATLAB keeps what its objects hold.
    if (name.empty()) name = '/' + matrix.name;
    if (header.kind == numbers) {
      add({.name = name, .spec = matrix.spec}, matrix.content);
    } else if (header.kind == structs && header.count == 1) {
      position = matrix.content;
      for (const std::string& field : header.fields) position = visit(position, text("{}/{}", name, field));
      // A size that is too small would have the same fields read again at each level.
      return std::max(position, matrix.tag.next);
    } else {
      DatasetInfo info{.name = name, .remark = header.remark};
      if (header.kind != other) info.remark = header.kind == cell ? kMatlabCell : kMatlabStructs;
      if (info.remark != kMatlabText)
        info.unreadable = matrix.is_opaque ? Footprint{} : Footprint{.bytes = static_cast<double>(matrix.tag.bytes)};
      add(std::move(info));
    }
    return matrix.tag.next;
  }

 private:
  static constexpr Index kDeepest = 64;

  void add(DatasetInfo info, Index numbers = 0) {
    if (info.spec) info.remark = element_.is_compressed ? "compressed" : "contiguous";
    Variable& variable = found_.emplace_back(element_);
    variable.info = std::move(info);
    variable.numbers = numbers;
  }

  Fetch fetch_;
  std::endian order_;
  Variable element_;
  std::vector<Variable>& found_;
};

/// Octave's `save -append` may add a variable that the file has already, and the last then counts.
void drop_superseded(std::vector<Variable>& found) {
  std::map<std::string, Index> latest;
  for (const Variable& variable : found) latest[matlab_variable_of(variable.info.name)] = variable.offset;
  std::erase_if(found, [&](const Variable& variable) {
    return latest[matlab_variable_of(variable.info.name)] != variable.offset;
  });
}

}  // namespace

Matrix read_matrix(const Fetch& fetch, Index position, std::endian order) {
  using Kind = MatlabValue::Kind;
  constexpr std::uint32_t kComplexFlag = 0x800;
  constexpr std::uint32_t kLogicalFlag = 0x200;
  Matrix matrix{
      .tag = read_tag(fetch, position, order), .header = {Kind::numbers}, .spec = {{0, 0}, {Scalar::float64}}};
  require(matrix.tag.type == kMatrix);
  if (matrix.tag.bytes == 0) return matrix;
  HeaderReader reader{fetch, order, matrix.tag.data};
  const std::vector<std::uint32_t> flags = reader.take_words();
  require(!flags.empty());
  const std::uint32_t kind = flags[0] & 0xFFU;
  matrix.is_opaque = kind == kOpaque;
  const std::vector<std::uint32_t> size = matrix.is_opaque ? std::vector<std::uint32_t>() : reader.take_words();
  matrix.name = reader.take_text();
  const Shape shape(size.rbegin(), size.rend());
  const bool is_logical = (flags[0] & kLogicalFlag) != 0;
  // Octave gives a sparse logical matrix the class of a full one, but more parts.
  if (kind == kSparse || (is_logical && reader.position < matrix.tag.next &&
                          read_tag(fetch, reader.position, order).next < matrix.tag.next)) {
    matrix.header = {.remark = kMatlabSparse};
  } else if (kind >= kDouble && kind <= kUint64) {
    const Scalar scalar = is_logical ? Scalar::logical : kMatlabClasses.at(kind - kDouble).second;
    element_count(shape);
    matrix.spec = {shape, {scalar, (flags[0] & kComplexFlag) != 0}};
  } else if (kind == kCell) {
    matrix.header = {Kind::cell, element_count(shape)};
  } else if (kind == kStruct) {
    matrix.header = {Kind::structs, element_count(shape), reader.take_fields()};
  } else {
    matrix.header = {.remark = kind == kChar ? kMatlabText : kMatlabObject};
  }
  matrix.content = reader.position;
  return matrix;
}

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
  drop_superseded(found);
  return found;
}

}  // namespace refocal::mat5
