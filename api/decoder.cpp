#include "api/decoder.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/read_numbers.hpp"
#include "io/conventions/decoding.hpp"

namespace refocal::api {
namespace {

static_assert(REFOCAL_SIBLING == static_cast<int>(MetadataPlace::sibling) &&
              REFOCAL_FILL_VALUE == static_cast<int>(MetadataPlace::fill) &&
              REFOCAL_DIMENSIONS == static_cast<int>(MetadataPlace::dimensions));

std::optional<Metadatum> ask_caller(refocal_lookup lookup, void* user, MetadataPlace place, const std::string& name) {
  const char* words = nullptr;
  refocal_array numbers{};
  const int answer = lookup(user, static_cast<refocal_place>(place), name.c_str(), &words, &numbers);
  if (answer < 0) throw RunError(text("the lookup function returned {}", answer));
  if (answer == 0) return std::nullopt;
  Metadatum found{.text = words != nullptr ? words : ""};
  if (numbers.data == nullptr) return found;
  const CallerArray array(numbers, REFOCAL_ROW_MAJOR, name);
  if (array.spec().dtype.complex || array.spec().elements() > kMaxMetadataNumbers) return found;
  found.type = array.spec().dtype.scalar;
  for (const Number number : read_numbers(*array.source(), whole(array.spec().shape)))
    found.numbers.push_back(number.real());
  return found;
}

int transfer_converted(void* user, const int64_t* first, const int64_t* count, void* part) noexcept try {
  Source& source = *static_cast<Source*>(user);
  Region region;
  for (std::size_t axis = 0; axis < source.spec().rank(); ++axis) region.push_back({first[axis], count[axis]});
  CallingThread thread;
  source.read(region, {static_cast<std::byte*>(part), region}, thread);
  return 0;
} catch (const std::exception&) {
  return 1;
}

}  // namespace

CallerDecoder::CallerDecoder(const refocal_array& stored, std::span<const refocal_link> links, refocal_lookup lookup) {
  std::unique_ptr<Source> source = CallerArray(stored, REFOCAL_ROW_MAJOR, "the dataset").source();
  const auto metadata_at = [=](const refocal_link& link) {
    return Metadata{link.name, [=](MetadataPlace place, const std::string& key) {
                      return ask_caller(lookup, link.user, place, key);
                    }};
  };
  Metadata metadata = metadata_at(links.front());
  for (const refocal_link& alias : links.subspan(1)) metadata.aliases.push_back(metadata_at(alias));
  const auto [spec, conversion] = find_decoding(metadata, *source);
  if (!conversion) {
    values_ = to_caller(spec, REFOCAL_ROW_MAJOR);
    values_.memory = stored.memory;
    values_.data = stored.data;
    values_.imaginary = spec.dtype.complex ? stored.imaginary : nullptr;
    values_.transfer = stored.transfer;
    return;
  }
  is_scaled_ = conversion->is_scaled();
  converted_ = make_converted_source(std::move(source), nullptr, *conversion);
  values_ = to_caller(converted_->spec(), REFOCAL_ROW_MAJOR);
  values_.memory = REFOCAL_CALLBACK;
  values_.data = converted_.get();
  values_.transfer = transfer_converted;
}

}  // namespace refocal::api
