#include "io/formats/hdf5/output/shares.hpp"

#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/output/part_file.hpp"
#include "io/formats/hdf5/output/provenance.hpp"
#include "io/formats/hdf5/output/replacing.hpp"
#include "io/formats/hdf5/output/result_layout.hpp"

namespace refocal::hdf5 {
namespace {

namespace fs = std::filesystem;

class Hdf5Shares final : public ShareFormat {
 public:
  [[nodiscard]] std::string obstacle(const ResultOrder& order) const override {
    if (order.form.parts > 1) return "each writes one part, so leave out --parts";
    if (order.form.codec) return "each writes a part, and a compressed result is one file";
    return is_for_matlab(order.address) ? "each writes a part, and a MAT file cannot be in parts" : "";
  }

  [[nodiscard]] std::string part_name(Index share) const override { return InParts::file_name(share); }

  [[nodiscard]] std::unique_ptr<OutputFiles> part(const fs::path& path, const fs::path& /*joining*/,
                                                  const ResultContent& content, ShareBoxes boxes,
                                                  std::string stamp) const override {
    return make_part_file(path, content, std::move(boxes), std::move(stamp));
  }

  [[nodiscard]] std::string stamp_in(const fs::path& part) const override {
    return read_recorded(part, kShareAttribute);
  }

  [[nodiscard]] LaidOut lay_out_joining(const fs::path& file, const ResultOrder& order,
                                        const std::vector<Shape>& /*tiles*/, const std::vector<ShareBoxes>& shares,
                                        const std::string& parts) const override {
    std::vector<Storage> storage;
    for (const OutputArray& output : order.content.outputs) {
      InShares joined{.shape = output.spec.shape, .folder = parts, .output = storage.size()};
      for (const ShareBoxes& share : shares) joined.boxes.push_back(share.at(joined.output));
      storage.emplace_back(std::move(joined));
    }
    return lay_out(file, order.address, order.content, storage);
  }

  [[nodiscard]] std::string parts_of(const fs::path& result) const override {
    return read_recorded(result, kPartsAttribute);
  }

  [[nodiscard]] std::vector<std::vector<double>> join_readings(const fs::path& joining, const FileLayout& layout,
                                                               const std::vector<fs::path>& parts,
                                                               const Shape& reading_bytes) const override {
    std::vector<std::vector<double>> readings;
    platform::File file(joining, joining.string());
    const std::size_t outputs = layout.offsets.size() - reading_bytes.size();
    for (std::size_t i = 0; i < reading_bytes.size(); ++i) {
      const auto values = as_writable_bytes(std::span(readings.emplace_back(reading_bytes[i] / sizeof(double))));
      for (const fs::path& part : parts) add_reading(part, i, values);
      file.write(layout.offsets.at(outputs + i), values.data(), std::ssize(values));
    }
    file.close();
    return readings;
  }

  [[nodiscard]] OutputTarget::Guard merge_guard(const Address& typed, const fs::path& joining) const override {
    return [is_named = !typed.dataset.empty(), joining](const fs::path& earlier) {
      // The shards may have named a dataset, although the merge does not.
      const std::string dataset = result_in(joining);
      std::vector<std::string> outputs;
      for (const DatasetInfo& output : list_datasets(joining)) outputs.push_back(output.name);
      guard_for_result(!is_named && dataset == "/data" ? "" : dataset, outputs)(earlier);
    };
  }
};

}  // namespace

const ShareFormat& share_format() {
  static const Hdf5Shares format;
  return format;
}

}  // namespace refocal::hdf5
