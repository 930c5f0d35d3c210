#include "io/formats/hdf5/direct_source.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "io/common/codecs.hpp"
#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/storage.hpp"
#include "io/formats/hdf5/values.hpp"
#include "io/sources/dense.hpp"
#include "io/sources/storage_chunks.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kFindData = "find a dataset's data";

/// Nothing unless the stored bytes are our own but for their order.
std::optional<std::endian> order_of(hid_t stored, hid_t in_memory) {
  if (check(H5Tequal(stored, in_memory), kFindData) > 0) return std::endian::native;
  constexpr bool kIsLittle = std::endian::native == std::endian::little;
  const Handle swapped(H5Tcopy(in_memory), kFindData);
  // HDF5 does not reorder an enumeration.
  const bool is_swapped = H5Tset_order(swapped, kIsLittle ? H5T_ORDER_BE : H5T_ORDER_LE) >= 0 &&
                          check(H5Tequal(stored, swapped), kFindData) > 0;
  return is_swapped ? std::optional(kIsLittle ? std::endian::big : std::endian::little) : std::nullopt;
}

Shape chunk_with_elements(hid_t creation, const Element& element) {
  Shape chunk = chunk_shape(creation);
  chunk.insert(chunk.end(), element.shape.begin(), element.shape.end());
  return chunk;
}

bool can_decode(hid_t creation, const std::vector<Filter>& filters) {
  unsigned options = 0;
  check(H5Pget_chunk_opts(creation, &options), kFindData);
  const auto is_known = [](const Filter& filter) {
    return is_own_compression(filter) || filter.id == H5Z_FILTER_FLETCHER32 ||
           (filter.id == H5Z_FILTER_SHUFFLE && filter.parameters[0] > 0);
  };
  return options == 0 && std::ranges::all_of(filters, is_known) &&
         std::ranges::count_if(filters, is_own_compression) <= 1;
}

class ChunkSource final : public ChunkedSource {
 public:
  ChunkSource(std::unique_ptr<Source> plain, Handle dataset, hid_t creation, const Element& element, std::string name)
      : ChunkedSource(plain->spec(), chunk_with_elements(creation, element)),
        plain_(std::move(plain)),
        dataset_(std::move(dataset)),
        filters_(filters_of(creation)),
        stored_type_(H5Dget_type(dataset_), kFindData),
        type_(share(element.in_memory)),
        order_(order_of(stored_type_, type_)),
        elements_(element_count(chunk_shape(creation))),
        stored_bytes_(element_count({elements_, static_cast<Index>(H5Tget_size(stored_type_))})),
        name_(std::move(name)) {}

 private:
  struct Stored {
    Buffer bytes;
    /// A bit for each filter that was left out.
    std::uint32_t skipped = 0;
  };

  void decode(const Block& storage_chunk) override {
    Stored stored = fetch(storage_chunk.region);
    if (stored.bytes.bytes() == 0) {
      CallingThread thread;  // HDF5 gives the fill value for a chunk that was never written, or else the error.
      return plain_->read(intersect(storage_chunk.region, whole(spec().shape)), storage_chunk, thread);
    }
    const Index bytes = chunk_layout().storage_chunk_bytes;
    const Buffer unconverted = order_ ? Buffer() : allocate_bytes(std::max(stored_bytes_, bytes));
    const Bytes target(order_ ? storage_chunk.data : unconverted.data(), stored_bytes_);
    if (const char* const fault = undo_filters(std::move(stored), target)) {
      throw RunError(text("cannot read {}: its chunk at {} is damaged ({})", name_,
                          format_position(nth_position(storage_chunk.region, 0)), fault));
    }
    if (order_) return to_native(*order_, spec().dtype.scalar, storage_chunk.data, bytes);
    {
      // It converts in place, and takes the block as room for the members of a compound.
      const auto held = lock();
      check<RunError>(H5Tconvert(stored_type_, type_, elements_, unconverted.data(), storage_chunk.data, H5P_DEFAULT),
                      "read " + name_);
    }
    std::copy_n(unconverted.data(), bytes, storage_chunk.data);
  }

  [[nodiscard]] Stored fetch(const Region& storage_chunk) const {
    const Shape corner = nth_position(storage_chunk, 0);
    const std::vector<hsize_t> offset(corner.begin(), corner.end());
    const auto held = lock();
    hsize_t size = 0;
    // No filter of these adds much, so a larger size is damage.
    if (H5Dget_chunk_storage_size(dataset_, offset.data(), &size) < 0 || size == 0 ||
        size > 2 * static_cast<hsize_t>(stored_bytes_) + kKiB)
      return {};
    Stored stored{allocate_bytes(static_cast<Index>(size))};
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = size;
    const herr_t status =
        H5Dread_chunk2(dataset_, H5P_DEFAULT, offset.data(), &stored.skipped, stored.bytes.data(), &room);
#else
    const herr_t status = H5Dread_chunk(dataset_, H5P_DEFAULT, offset.data(), &stored.skipped, stored.bytes.data());
#endif
    return status < 0 ? Stored{} : std::move(stored);
  }

  /// Returns what is wrong, or null.
  [[nodiscard]] const char* undo_filters(Stored stored, Bytes target) const {
    std::vector<const Filter*> applied;
    for (std::size_t index = 0; index < filters_.size(); ++index) {
      if ((stored.skipped >> index & 1U) == 0) applied.push_back(&filters_[index]);
    }
    Bytes bytes = bytes_of(stored.bytes);
    while (!applied.empty()) {
      const Filter& filter = *applied.back();
      applied.pop_back();
      if (filter.id == H5Z_FILTER_FLETCHER32) {
        if (!has_valid_checksum(bytes)) return "its checksum is wrong";
        bytes = bytes.first(bytes.size() - kChecksumBytes);
        continue;
      }
      const Index checksums = std::ranges::count(applied, H5Z_FILTER_FLETCHER32, &Filter::id);
      const std::size_t size = is_own_compression(filter) ? target.size() + checksums * kChecksumBytes : bytes.size();
      Buffer next = applied.empty() && size == target.size() ? Buffer() : allocate_bytes(static_cast<Index>(size));
      const Bytes decoded = next.data() == nullptr ? target : bytes_of(next);
      if (!is_own_compression(filter)) {
        unshuffle_bytes(filter.parameters[0], bytes, decoded);
      } else if (!undo_compression(filter, bytes, decoded)) {
        return "it does not decompress";
      }
      bytes = decoded;
      stored.bytes = std::move(next);
    }
    if (bytes.size() != target.size()) return "its size is wrong";
    if (bytes.data() != target.data()) std::ranges::copy(bytes, target.begin());
    return nullptr;
  }

  std::unique_ptr<Source> plain_;
  Handle dataset_;
  std::vector<Filter> filters_;
  Handle stored_type_;
  Handle type_;
  std::optional<std::endian> order_;
  /// These two are of one chunk, without its filters.
  Index elements_;
  Index stored_bytes_;
  std::string name_;
};

}  // namespace

std::optional<DenseValues> find_dense_values(hid_t dataset, const Element& element) {
  // Behind a user block, the offset of what was never written looks valid. So ask for its size too.
  const haddr_t offset = H5Dget_offset(dataset);
  const Index bytes = ArraySpec{shape_with_elements(dataset, element), element.dtype}.bytes();
  if (offset == HADDR_UNDEF || static_cast<Index>(H5Dget_storage_size(dataset)) != bytes) return std::nullopt;
  const Handle creation(H5Dget_create_plist(dataset), kFindData);
  if (H5Pget_layout(creation) != H5D_CONTIGUOUS || H5Pget_external_count(creation) != 0) return std::nullopt;
  const std::optional<std::endian> order = order_of(Handle(H5Dget_type(dataset), kFindData), element.in_memory);
  if (!order) return std::nullopt;
  return DenseValues{check(static_cast<Index>(offset), kFindData), *order};
}

std::unique_ptr<Source> bypass_hdf5(std::unique_ptr<Source> plain, Handle dataset, const Element& element,
                                    const std::string& name) {
  const ArraySpec spec = plain->spec();
  const Handle creation(H5Dget_create_plist(dataset), kFindData);
  const H5D_layout_t layout = check(H5Pget_layout(creation), kFindData);
  if (spec.elements() == 0) return plain;
  if (layout == H5D_CHUNKED) {
    if (!can_decode(creation, filters_of(creation)))
      return read_in_storage_chunks(std::move(plain), chunk_with_elements(creation, element));
    return std::make_unique<ChunkSource>(std::move(plain), std::move(dataset), creation, element, name);
  }
  const std::optional<DenseValues> dense = find_dense_values(dataset, element);
  if (!dense) return plain;
  return make_dense_source(spec, std::make_shared<const platform::File>(platform::File::to_read(file_of(dataset))),
                           dense->offset, dense->order);
}

}  // namespace refocal::hdf5
