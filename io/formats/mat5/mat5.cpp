#include "io/formats/mat5/mat5.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "io/formats/mat5/variables.hpp"
#include "io/formats/matlab/elements.hpp"
#include "io/sources/converted.hpp"
#include "io/sources/dense.hpp"
#include "io/sources/inflated.hpp"

namespace refocal {
namespace {

using SharedFile = std::shared_ptr<const platform::File>;

/// One of the file's top-level elements, of which threads may read any part.
class Mat5Element {
 public:
  Mat5Element(SharedFile file, const mat5::Variable& variable)
      : file_(std::move(file)),
        order_(mat5::order_of(*file_)),
        offset_(variable.offset),
        bytes_(variable.bytes),
        fetch_(mat5::fetch_plain(file_, offset_, bytes_)) {
    if (!variable.is_compressed) return;
    stream_ = std::make_shared<const InflatedStream>(Inflater(file_, offset_, bytes_));
    bytes_ = stream_->bytes();
    fetch_ = [stream = stream_](Index position, std::span<std::byte> into) { stream->read(position, into); };
  }

  [[nodiscard]] mat5::Matrix read_matrix(Index position) const { return mat5::read_matrix(fetch_, position, order_); }
  [[nodiscard]] mat5::Tag read_tag(Index position) const { return mat5::read_tag(fetch_, position, order_); }

  /// `position` is that of the real part's tag.
  [[nodiscard]] std::unique_ptr<Source> open_numbers(Index position, const ArraySpec& spec) const {
    if (spec.elements() == 0) return std::make_unique<MemorySource>(spec, nullptr);
    // MATLAB stores each part in the narrowest type that holds its values.
    const auto next_part = [&]() -> std::unique_ptr<Source> {
      const mat5::Tag tag = read_tag(position);
      position = tag.next;
      const std::optional<Scalar> scalar = mat5::scalar_of(tag);
      const ArraySpec stored{spec.shape, {scalar.value_or(Scalar::uint8)}};
      if (!scalar || tag.bytes != stored.bytes() || tag.data + tag.bytes > bytes_)
        throw InputError("it is damaged: its numbers do not fit its size");
      if (stream_) return make_inflated_source(stored, stream_, tag.data, order_);
      return make_dense_source(stored, file_, offset_ + tag.data, order_);
    };
    std::unique_ptr<Source> real = next_part();
    if (real->spec() == spec) return real;
    return make_converted_source(std::move(real), spec.dtype.complex ? next_part() : nullptr,
                                 {.to = spec.dtype.scalar});
  }

 private:
  SharedFile file_;
  std::endian order_;
  Index offset_;
  Index bytes_;
  mat5::Fetch fetch_;
  std::shared_ptr<const InflatedStream> stream_;
};

class Mat5Value final : public MatlabValue {
 public:
  Mat5Value(std::shared_ptr<const Mat5Element> element, Index position)
      : element_(std::move(element)), matrix_(element_->read_matrix(position)) {
    position = matrix_.content;
    for (Index index = 0; index < matrix_.header.count; ++index) {
      for (Index field = 0; field < children_per_element(); ++field)
        children_.push_back(std::exchange(position, element_->read_tag(position).next));
      if (children_.empty()) break;
    }
  }

  [[nodiscard]] const Header& header() const override { return matrix_.header; }

  [[nodiscard]] std::shared_ptr<const MatlabValue> child(Index element, Index field) const override {
    return std::make_shared<Mat5Value>(element_, children_.at(element * children_per_element() + field));
  }

  [[nodiscard]] std::unique_ptr<Source> open() const override {
    return element_->open_numbers(matrix_.content, matrix_.spec);
  }

 private:
  [[nodiscard]] Index children_per_element() const {
    return matrix_.header.kind == Kind::cell ? 1 : std::ssize(matrix_.header.fields);
  }

  std::shared_ptr<const Mat5Element> element_;
  mat5::Matrix matrix_;
  /// Their positions in the element.
  std::vector<Index> children_;
};

struct MatFile {
  explicit MatFile(const std::filesystem::path& path)
      : file(std::make_shared<const platform::File>(platform::File::to_read(path))) {
    try {
      variables = mat5::read_variables(file);
    } catch (const InputError& error) {
      throw InputError(text("cannot read {}: {}", path.string(), error.what()));
    }
    for (const mat5::Variable& variable : variables) catalogue.push_back(variable.info);
  }

  SharedFile file;
  std::vector<mat5::Variable> variables;
  Catalogue catalogue;
};

}  // namespace

bool is_mat5_header(std::string_view head) {
  using namespace std::string_view_literals;
  return std::ssize(head) == kMat5HeaderBytes && (head.ends_with("\0\1IM"sv) || head.ends_with("\1\0MI"sv));
}

Catalogue list_mat5(const std::filesystem::path& path) { return MatFile(path).catalogue; }

Input open_mat5(const Address& address) {
  const MatFile mat(address.file);
  const Address named{address.file,
                      address.dataset.empty() ? obvious_dataset(address.file, mat.catalogue) : address.dataset};
  const auto is_named = [&](const mat5::Variable& variable) {
    return variable.info.name == named.dataset && variable.info.spec;
  };
  const auto is_in_same_variable = [&](const mat5::Variable& variable) {
    return matlab_variable_of(variable.info.name) == matlab_variable_of(named.dataset);
  };
  auto found = std::ranges::find_if(mat.variables, is_named);
  if (found == mat.variables.end()) {
    found = std::ranges::find_if(mat.variables, is_in_same_variable);
    const auto lies_below = [&](const DatasetInfo& info) { return info.name.starts_with(named.dataset + '/'); };
    if (found == mat.variables.end() || std::ranges::any_of(mat.catalogue, lies_below))
      refuse_dataset(named, mat.catalogue);
  }
  std::shared_ptr<const MatlabValue> variable;
  try {
    const auto element = std::make_shared<const Mat5Element>(mat.file, *found);
    if (const std::optional<ArraySpec>& spec = found->info.spec; spec && is_named(*found))
      return {element->open_numbers(found->numbers, *spec), named};
    variable = std::make_shared<const Mat5Value>(element, 0);
  } catch (const InputError& error) {
    throw InputError(text("cannot use {}: {}", named.describe(), error.what()));
  }
  return {open_matlab_element(variable, named), named};
}

}  // namespace refocal
