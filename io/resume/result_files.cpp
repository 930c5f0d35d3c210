#include "io/resume/result_files.hpp"

#include "engine/runtime/disk_space.hpp"
#include "io/result/parts.hpp"
#include "io/result/spool.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

hdf5::Storage storage_for(const ArraySpec& spec, const ResultForm& form, const Shape& tile, const fs::path& parts) {
  if (spec.elements() <= 1) return hdf5::Dense{};
  if (form.codec) return hdf5::Compressed{*form.codec, chunk_within(spec, tile)};
  if (form.parts > 1) return hdf5::InParts{BlockCyclic(spec, form.parts), parts.filename().string()};
  return hdf5::Dense{};
}

}  // namespace

ResultFiles::ResultFiles(const RunFolder& folder, const Journal& journal, const Address& address,
                         const ResultContent& content, const ResultForm& form, const Shape& tile)
    : address_(address),
      content_(content),
      places_{address, folder.result_file(journal), folder.values_path(journal)},
      published_parts_(folder.published_parts(journal)),
      storage_(storage_for(content.spec, form, tile, published_parts_)),
      values_(make_values(content.spec, storage_, places_)) {}

std::vector<std::string> ResultFiles::create(Journal& journal) {
  // HDF5 is done with the files before the run starts, so that no kill can leave their structure torn.
  hdf5::Layout layout = hdf5::lay_out(places_.file, address_, content_, storage_);
  values_->create();
  journal.offsets = std::move(layout.offsets);
  journal.file_bytes = static_cast<Index>(file_size(places_.file));
  return std::move(layout.attributes_left_out);
}

void ResultFiles::open(const Journal& journal) {
  offsets_ = journal.offsets;
  REFOCAL_CHECK(offsets_.size() == content_.readings.size() + 1);
  file_ = std::make_shared<platform::File>(places_.file, address_.file.string());
  if (file_->size() != journal.file_bytes) throw RunError(places_.file.string() + " has been cut short");
  values_->open(file_, offsets_[0]);
  for (std::size_t i = 0; i < content_.readings.size(); ++i)
    reading_sinks_.emplace_back(ArraySpec{content_.readings[i].shape, {Scalar::float64}}, file_, offsets_[i + 1]);
}

void ResultFiles::reserve_space() {
  if (!reserver_) reserver_.emplace(std::holds_alternative<hdf5::Dense>(storage_) ? all() : values_->files());
}

std::vector<Sink*> ResultFiles::sinks() {
  std::vector<Sink*> found{&values_->sink()};
  for (DenseSink& sink : reading_sinks_) found.push_back(&sink);
  return found;
}

Values::Files ResultFiles::all() const {
  Values::Files files = values_->files();
  files.push_back(file_);
  return files;
}

Index ResultFiles::bytes_to_come() const {
  if (std::holds_alternative<hdf5::Compressed>(storage_)) return 0;
  return content_.spec.bytes() - bytes_on_disk(places_.file) - bytes_on_disk(places_.aside);
}

std::vector<Reading> ResultFiles::publish(const OutputTarget& target, const std::function<void()>& poll) {
  reserver_.reset();
  std::vector<Reading> readings = content_.readings;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const std::span<std::byte> values = as_writable_bytes(std::span(readings[i].values));
    file_->read(offsets_[i + 1], values.data(), std::ssize(values));
  }
  for (const auto& file : all()) file->close();
  const fs::path finished = values_->finish(poll);
  const fs::path replaced = parts_to_replace(target, published_parts_);
  if (std::holds_alternative<hdf5::InParts>(storage_)) move_parts(places_.aside, published_parts_, target);
  target.publish(finished);
  if (!replaced.empty()) remove_parts(replaced);
  return readings;
}

}  // namespace refocal
