#include "io/formats/hdf5/output/provenance.hpp"

#include "engine/core/text.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/output/companions.hpp"
#include "io/formats/hdf5/output/input_attributes.hpp"

namespace refocal::hdf5 {
namespace {

void add_recorded_arrays(const Writer& writer, const std::vector<Provenance::Array>& arrays) {
  if (arrays.empty()) return;
  const Handle group = writer.add_group(kRecordsGroup);
  Companions companions(writer, text("{}/", kRecordsGroup), true);
  for (std::size_t number = 0; const auto& [spec, bytes, axes] : arrays) {
    const Handle array = writer.add_array(recorded_array_name(number), spec, bytes.data());
    write_string(array, kRoleAttribute, "option", writer.action());
    if (has_known_axis(axes)) companions.add_axes(array, axes, text("option_{}", number));
    ++number;
  }
}

}  // namespace

std::string recorded_array_name(std::size_t number) { return text("{}/option_{}", kRecordsGroup, number); }

std::vector<std::string> add_provenance(const Writer& writer, const std::vector<Handle>& datasets,
                                        const ResultContent& content) {
  const Provenance& provenance = content.provenance;
  if (provenance.run.empty()) return {};
  write_string(writer.file(), kRunAttribute, provenance.run, writer.action());
  write_string(writer.file(), kPipelineAttribute, provenance.pipeline, writer.action());
  write_string(writer.file(), kInputAttribute, provenance.input, writer.action());
  add_recorded_arrays(writer, provenance.arrays);
  if (!provenance.attributes_from) return {};
  return copy_input_attributes(*provenance.attributes_from, content.outputs, writer, datasets);
}

std::string read_recorded(const std::filesystem::path& file, const char* attribute) try {
  const auto held = lock();
  return read_string(open_file(file), attribute);
} catch (const InputError&) {
  return {};
}

}  // namespace refocal::hdf5
