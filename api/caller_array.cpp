#include "api/caller_array.hpp"

#include <algorithm>

#include "api/callback_endpoint.hpp"
#include "api/device_source.hpp"
#include "engine/backends/cuda/caller.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/mappings.hpp"
#include "engine/platform/platform.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "engine/runtime/slabs.hpp"
#include "engine/runtime/split_endpoint.hpp"

namespace refocal::api {
namespace {

static_assert(REFOCAL_MOST_AXES == kMaxAxes && REFOCAL_FLOAT64 == static_cast<int>(Scalar::float64) &&
              REFOCAL_DEVICE == static_cast<int>(MemoryKind::device));

bool is_pageable(const refocal_array& array) { return array.memory == REFOCAL_HOST || array.memory == REFOCAL_HEAP; }

MemoryKind memory_kind_of(const refocal_array& array) {
  return is_pageable(array) ? MemoryKind::pageable : static_cast<MemoryKind>(array.memory);
}

bool may_be_mapped(const refocal_array& array) {
  return array.memory != REFOCAL_DEVICE && array.memory != REFOCAL_HEAP;
}

Shape without_slowest_ones(Shape shape) {
  shape.erase(shape.begin(), std::ranges::find_if(shape, [](Index extent) { return extent != 1; }));
  return shape.empty() ? Shape{1} : shape;
}

}  // namespace

CallerArray::CallerArray(const refocal_array& array, refocal_order order, const std::string& role)
    : array_(array), order_(order) {
  const auto require = [&](bool holds, const char* fault) {
    if (!holds) throw InputError(text("{} {}", role, fault));
  };
  require(static_cast<unsigned>(array.type) <= REFOCAL_FLOAT64, "has an unknown type");
  require(static_cast<unsigned>(array.memory) <= REFOCAL_HEAP, "is in an unknown kind of memory");
  require(array.rank >= 0 && array.rank <= REFOCAL_MOST_AXES, "must have 0 to 32 axes");
  spec_ = {{array.shape, array.shape + array.rank}, {static_cast<Scalar>(array.type), array.is_complex != 0}};
  require(std::ranges::all_of(spec_.shape, [](Index extent) { return extent >= 0; }), "has a negative size");
  if (order == REFOCAL_COLUMN_MAJOR) spec_.shape = without_slowest_ones({spec_.shape.rbegin(), spec_.shape.rend()});
  if (array.memory == REFOCAL_CALLBACK) {
    require(array.transfer != nullptr, "has no transfer function");
  } else {
    require(array.data != nullptr || spec_.elements() == 0, "has no data");
  }
  const bool on_host = is_pageable(array) || array.memory == REFOCAL_PINNED;
  require(array.imaginary == nullptr || (spec_.dtype.complex && on_host),
          "has a separate imaginary part, but is not a complex array on the host");
}

bool CallerArray::fits(const ArraySpec& wanted) const {
  return spec_ ==
         ArraySpec{order_ == REFOCAL_COLUMN_MAJOR ? without_slowest_ones(wanted.shape) : wanted.shape, wanted.dtype};
}

CallerArray CallerArray::with_rank(std::size_t rank) const {
  CallerArray padded = *this;
  if (rank > spec_.rank()) padded.spec_.shape.insert(padded.spec_.shape.begin(), rank - spec_.rank(), 1);
  return padded;
}

CallerArray CallerArray::seen_as(const ArraySpec& wanted) const {
  REFOCAL_CHECK(fits(wanted));
  CallerArray same = *this;
  same.spec_ = wanted;
  return same;
}

std::optional<int> CallerArray::gpu() const {
  if (array_.memory != REFOCAL_DEVICE || spec_.elements() == 0) return std::nullopt;
  return cuda::gpu_holding(array_.data);
}

Index CallerArray::bytes_at_each_pointer() const {
  if (array_.memory == REFOCAL_CALLBACK) return 0;
  return spec_.bytes() / (array_.imaginary != nullptr ? 2 : 1);
}

std::vector<std::span<const std::byte>> CallerArray::memory() const {
  std::vector<std::span<const std::byte>> parts;
  for (const void* const start : {array_.data, array_.imaginary}) {
    if (start != nullptr && bytes_at_each_pointer() > 0)
      parts.emplace_back(static_cast<const std::byte*>(start), bytes_at_each_pointer());
  }
  return parts;
}

bool CallerArray::overlaps(const CallerArray& input) const {
  // CUDA allocates pinned memory as shared mappings, each of its own. Looking those up would slow every run.
  const bool may_map_one_file = may_be_mapped(array_) && may_be_mapped(input.array_) &&
                                (array_.memory == REFOCAL_HOST || input.array_.memory == REFOCAL_HOST);
  for (const std::span<const std::byte> written : memory()) {
    for (const std::span<const std::byte> read : input.memory()) {
      const Index lead = reinterpret_cast<Index>(read.data()) - reinterpret_cast<Index>(written.data());
      if (std::max<Index>(lead, 0) < std::min(std::ssize(written), lead + std::ssize(read))) return true;
      if (may_map_one_file && platform::writes_through_to(written, read)) return true;
    }
  }
  return false;
}

bool CallerArray::lies_in(const std::vector<std::filesystem::path>& files) const {
  if (!may_be_mapped(array_)) return false;
  for (const std::span<const std::byte> written : memory()) {
    for (const std::uint64_t number : platform::files_written_through(written)) {
      const auto is_mapped = [&](const auto& file) {
        return exists(file) && platform::facts_of(file).number == number;
      };
      if (std::ranges::any_of(files, is_mapped)) return true;
    }
  }
  return false;
}

CallerArray CallerArray::copy(const std::string& role) const {
  // Asking the system takes longer than a small copy does.
  if (spec_.bytes() > 16 * kMiB && spec_.bytes() > platform::available_memory()) {
    throw InputError(text("{} is {}, and a copy does not fit in memory; use refocal_pipeline_lend_array", role,
                          format_bytes(spec_.bytes())));
  }
  CallerArray kept = *this;
  kept.owned_ = std::make_shared<const Buffer>(platform::allocate_pages(spec_.bytes()));
  kept.array_.memory = REFOCAL_HEAP;
  kept.array_.data = kept.owned_->data();
  kept.array_.imaginary = nullptr;
  std::byte* next = kept.owned_->data();
  read_in_slabs(*source(), [&](std::span<const std::byte> bytes) { next = std::ranges::copy(bytes, next).out; });
  return kept;
}

std::unique_ptr<Source> CallerArray::source() const {
  if (array_.memory == REFOCAL_CALLBACK) return make_callback_source(spec_, {array_.transfer, array_.data, order_});
  if (gpu()) return make_device_source(spec_, array_.data);
  if (array_.imaginary != nullptr) return std::make_unique<SplitSource>(spec_, array_.data, array_.imaginary);
  return std::make_unique<MemorySource>(spec_, array_.data, memory_kind_of(array_), owned_);
}

std::unique_ptr<Sink> CallerArray::sink() const {
  if (array_.memory == REFOCAL_CALLBACK) return make_callback_sink(spec_, {array_.transfer, array_.data, order_});
  for (void* const part : {array_.data, array_.imaginary}) {
    if (is_pageable(array_) && part != nullptr) platform::prefer_huge_pages(part, bytes_at_each_pointer());
  }
  if (array_.imaginary != nullptr) return std::make_unique<SplitSink>(spec_, array_.data, array_.imaginary);
  return std::make_unique<MemorySink>(spec_, array_.data, memory_kind_of(array_));
}

refocal_array to_caller(const ArraySpec& spec, refocal_order order) {
  if (std::ssize(spec.shape) > kMaxAxes) throw InputError(text("the result would have more than {} axes", kMaxAxes));
  refocal_array array{.type = static_cast<refocal_type>(spec.dtype.scalar),
                      .is_complex = spec.dtype.complex ? 1 : 0,
                      .rank = static_cast<int>(spec.rank())};
  std::ranges::copy(spec.shape, array.shape);
  if (order == REFOCAL_COLUMN_MAJOR) std::reverse(array.shape, array.shape + array.rank);
  return array;
}

}  // namespace refocal::api
