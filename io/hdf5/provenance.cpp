#include "io/hdf5/provenance.hpp"

#include "engine/core/text.hpp"
#include "io/hdf5/attributes.hpp"
#include "io/hdf5/input_attributes.hpp"
#include "io/hdf5/listing.hpp"

namespace refocal::hdf5 {

std::string recorded_array_name(std::size_t number) { return text("{}/option_{}", kRecordsGroup, number); }

std::vector<std::string> add_provenance(const Writer& writer, hid_t result, const Provenance& provenance) {
  if (provenance.run.empty()) return {};
  write_string(writer.file(), kRunAttribute, provenance.run, writer.action());
  write_string(writer.file(), kPipelineAttribute, provenance.pipeline, writer.action());
  write_string(writer.file(), kInputAttribute, provenance.input, writer.action());
  const Handle group = provenance.arrays.empty() ? Handle() : writer.add_group(kRecordsGroup);
  for (std::size_t number = 0; const auto& [spec, bytes] : provenance.arrays) {
    const Handle array = writer.add_array(recorded_array_name(number++), spec, bytes.data());
    write_string(array, kRoleAttribute, "option", writer.action());
  }
  if (!provenance.attributes_from) return {};
  return copy_input_attributes(*provenance.attributes_from, provenance.likeness, writer, result);
}

std::string read_recorded(const std::filesystem::path& file, const char* attribute) try {
  const auto held = lock();
  return read_string(open_file(file), attribute);
} catch (const InputError&) {
  return {};
}

RecordedPipeline read_recorded_pipeline(const std::filesystem::path& file) {
  const auto held = lock();
  const Handle result = open_file(file);
  const double format = read_number(result, kFormatAttribute).value_or(1);
  return {read_string(result, kPipelineAttribute), format > 1 ? static_cast<int>(format) : 1};
}

}  // namespace refocal::hdf5
