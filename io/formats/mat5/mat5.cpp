#include "io/formats/mat5/mat5.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/runs.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "io/formats/mat5/inflater.hpp"
#include "io/formats/mat5/variables.hpp"
#include "io/sources/converted.hpp"
#include "io/sources/dense.hpp"
#include "io/sources/storage_chunks.hpp"

namespace refocal {
namespace {

using SharedFile = std::shared_ptr<const platform::File>;

/// Each takes 40 KiB.
constexpr Index kBytesAMilestone = 2 * kMiB;
constexpr Index kInflatedChunkElements = kMiB;

/// A stream has one checksum, at its end. This goes through it once to check that, and leaves milestones from which
/// threads can then inflate any part.
class Milestones {
 public:
  explicit Milestones(Inflater inflater) {
    for (bool goes_on = true; goes_on; goes_on = inflater.skip(kBytesAMilestone)) marks_.push_back(inflater.copy());
    bytes_ = inflater.position();
  }

  [[nodiscard]] Index bytes() const { return bytes_; }
  [[nodiscard]] Inflater before(Index position) const {
    return marks_.at(std::min(position, bytes_) / kBytesAMilestone).copy();
  }

 private:
  std::vector<Inflater> marks_;
  Index bytes_ = 0;
};

class InflatedSource final : public ChunkedSource {
 public:
  InflatedSource(const ArraySpec& spec, std::shared_ptr<const Milestones> stream, Index start, std::endian order)
      : ChunkedSource(spec, dense_tile(spec.shape, kInflatedChunkElements)),
        stream_(std::move(stream)),
        start_(start),
        order_(order) {}

 private:
  void decode(const Block& storage_chunk) override {
    const Region all = whole(spec().shape);
    const Runs runs(intersect(storage_chunk.region, all), all, storage_chunk.region, spec().dtype.bytes());
    REFOCAL_CHECK(runs.count() == 1);
    const Index position = start_ + runs[0].from;
    stream_->before(position).read(position, {storage_chunk.data, static_cast<std::size_t>(runs.run_bytes())});
    to_native(order_, spec().dtype.scalar, storage_chunk.data, runs.run_bytes());
  }

  std::shared_ptr<const Milestones> stream_;
  Index start_;
  std::endian order_;
};

std::unique_ptr<Source> open_variable(const SharedFile& file, const mat5::Variable& variable, const ArraySpec& spec) {
  if (spec.elements() == 0) return std::make_unique<MemorySource>(spec, nullptr);
  const std::endian order = mat5::order_of(*file);
  std::shared_ptr<const Milestones> stream;
  mat5::Fetch fetch = mat5::fetch_plain(file, variable.offset, variable.bytes);
  if (variable.is_compressed) {
    stream = std::make_shared<const Milestones>(Inflater(file, variable.offset, variable.bytes));
    fetch = [&](Index position, std::span<std::byte> into) { stream->before(position).read(position, into); };
  }
  Index position = variable.numbers;
  // MATLAB stores each part in the narrowest type that holds its values.
  const auto next_part = [&]() -> std::unique_ptr<Source> {
    const mat5::Tag tag = mat5::read_tag(fetch, position, order);
    position = tag.next;
    const std::optional<Scalar> scalar = mat5::scalar_of(tag);
    const ArraySpec stored{spec.shape, {scalar.value_or(Scalar::uint8)}};
    if (!scalar || tag.bytes != stored.bytes() || tag.data + tag.bytes > (stream ? stream->bytes() : variable.bytes))
      throw InputError("it is damaged: its numbers do not fit its size");
    if (stream) return std::make_unique<InflatedSource>(stored, stream, tag.data, order);
    return make_dense_source(stored, file, variable.offset + tag.data, order);
  };
  std::unique_ptr<Source> real = next_part();
  if (real->spec() == spec) return real;
  return make_converted_source(std::move(real), spec.dtype.complex ? next_part() : nullptr, {.to = spec.dtype.scalar});
}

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
  for (const mat5::Variable& variable : mat.variables) {
    if (variable.info.name != named.dataset || !variable.info.spec) continue;
    try {
      return {open_variable(mat.file, variable, *variable.info.spec), named};
    } catch (const InputError& error) {
      throw InputError(text("cannot use {}: {}", named.describe(), error.what()));
    }
  }
  refuse_dataset(named, mat.catalogue);
}

}  // namespace refocal
