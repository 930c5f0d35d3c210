#include "io/shares/part_file.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/hdf5/provenance.hpp"
#include "io/hdf5/result_layout.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

std::string reading_in_part(std::size_t reading) { return text("/reading_{}", reading); }

std::vector<std::pair<std::string, ArraySpec>> datasets_of_part(const ResultContent& content,
                                                                const std::vector<Region>& boxes) {
  std::vector<std::pair<std::string, ArraySpec>> datasets;
  for (std::size_t i = 0; i < boxes.size(); ++i)
    datasets.emplace_back(hdf5::InShares::box_name(i), ArraySpec{shape_of(boxes[i]), content.spec.dtype});
  for (std::size_t i = 0; i < content.readings.size(); ++i)
    datasets.emplace_back(reading_in_part(i), ArraySpec{content.readings[i].shape, {Scalar::float64}});
  return datasets;
}

}  // namespace

void PartFile::create(const fs::path& path, const ResultContent& content, const std::vector<Region>& boxes,
                      const std::string& stamp, Journal& journal) {
  const auto datasets = datasets_of_part(content, boxes);
  journal.offsets = hdf5::lay_out_share(path, datasets, stamp);
  platform::File file(path, path.string());
  for (std::size_t i = boxes.size(); i < datasets.size(); ++i) {
    const std::vector<std::byte> zeros(datasets[i].second.bytes());
    file.write(journal.offsets[i], zeros.data(), std::ssize(zeros));
  }
  journal.file_bytes = file.size();
  file.close();
}

PartFile::PartFile(const fs::path& path, const ResultContent& content, std::vector<Region> boxes,
                   const Journal& journal)
    : Sink(content.spec), file_(std::make_shared<platform::File>(path, path.string())), boxes_(std::move(boxes)) {
  for (const auto& [name, spec] : datasets_of_part(content, boxes_))
    sinks_.emplace_back(spec, file_, journal.offsets.at(sinks_.size()));
}

std::vector<Sink*> PartFile::sinks() {
  std::vector<Sink*> found{this};
  for (std::size_t i = boxes_.size(); i < sinks_.size(); ++i) found.push_back(&sinks_[i]);
  return found;
}

void PartFile::write(const ConstBlock& block, Executor& executor) {
  const auto box =
      std::ranges::find_if(boxes_, [&](const Region& own) { return intersect(own, block.region) == block.region; });
  REFOCAL_CHECK(box != boxes_.end());
  ConstBlock moved = block;
  for (std::size_t axis = 0; axis < box->size(); ++axis) moved.region[axis].begin -= (*box)[axis].begin;
  sinks_[box - boxes_.begin()].write(moved, executor);
}

std::string stamp_of(const Manifest& manifest, Index share) {
  return text("{}/{} {} {:012x}", share, manifest.shares, manifest.journal.identity.joined(), manifest.journal.token);
}

bool has_stamp(const fs::path& part, const std::string& stamp) {
  return hdf5::read_recorded(part, hdf5::kShareAttribute) == stamp;
}

void add_reading(const fs::path& part, std::size_t reading, std::span<std::byte> values) {
  if (values.empty()) return;
  std::vector<std::byte> own(values.size());
  const Index offset = hdf5::offset_of_values(part, {part, reading_in_part(reading)});
  platform::File::to_read(part).read(offset, own.data(), std::ssize(own));
  std::ranges::transform(values, own, values.begin(), std::bit_or{});
}

}  // namespace refocal
