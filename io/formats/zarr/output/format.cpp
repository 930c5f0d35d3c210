#include "io/formats/zarr/output/format.hpp"

#include "engine/core/text.hpp"
#include "io/formats/zarr/output/arrays.hpp"
#include "io/formats/zarr/output/growing.hpp"
#include "io/formats/zarr/output/layout.hpp"
#include "io/formats/zarr/output/ome.hpp"
#include "io/formats/zarr/output/replacing.hpp"
#include "io/formats/zarr/output/store_files.hpp"
#include "io/formats/zarr/store.hpp"

namespace refocal::zarr {
namespace {

namespace fs = std::filesystem;

/// No chunk lies in two shares, so all write into one store. A part is a share's side file.
class ZarrShares final : public ShareFormat {
 public:
  [[nodiscard]] std::string obstacle(const ResultOrder& /*order*/) const override { return {}; }
  [[nodiscard]] TargetKind target_kind() const override { return TargetKind::folder; }
  [[nodiscard]] std::string part_name(Index share) const override { return text("{:03}", share); }

  [[nodiscard]] std::unique_ptr<OutputFiles> part(const fs::path& path, const fs::path& joining,
                                                  const ResultContent& content, ShareBoxes /*boxes*/,
                                                  std::string stamp) const override {
    return make_share_files(joining, path, content, std::move(stamp));
  }

  [[nodiscard]] std::string stamp_in(const fs::path& part) const override { return stamp_in_side_file(part); }

  [[nodiscard]] LaidOut lay_out_joining(const fs::path& file, const ResultOrder& order, const std::vector<Shape>& tiles,
                                        const std::vector<ShareBoxes>& /*shares*/,
                                        const std::string& parts) const override {
    lay_out(file, order, tiles, parts);
    return {};
  }

  [[nodiscard]] std::string parts_of(const fs::path& result) const override try {
    return read_store_record(result).parts;
  } catch (const InputError&) {
    return {};
  }

  [[nodiscard]] std::vector<std::vector<double>> join_readings(const fs::path& joining, const FileLayout& /*layout*/,
                                                               const std::vector<fs::path>& parts,
                                                               const Shape& /*reading_bytes*/) const override {
    return complete_store(joining, parts);
  }

  [[nodiscard]] OutputTarget::Guard merge_guard(const Address& /*typed*/, const fs::path& /*joining*/) const override {
    return refuse_to_lose_others;
  }
};

class ZarrFormat final : public OutputFormat {
 public:
  [[nodiscard]] std::vector<Address> place(const ResultOrder& order) const override {
    const auto refuse = [](const Address& address, std::string_view cause) {
      throw InputError(text("cannot write {}: {}", address.describe(), cause));
    };
    const Address& typed = order.address;
    if (!typed.dataset.empty() && typed.dataset != "/0" && typed.dataset != "/data")
      refuse(typed, text("a Zarr has its result in /0, as OME-Zarr has an image; leave out :{}", typed.dataset));
    if (order.form.parts > 1) refuse(typed, "a Zarr's chunks are all written at once; leave out --parts");
    std::vector<Address> addresses;
    for (const std::string& path : output_paths(order.content)) {
      const OutputArray& output = order.content.outputs[addresses.size()];
      const DType dtype = output.spec.dtype;
      addresses.push_back({typed.file, '/' + path});
      if (dtype.complex && !is_working(dtype.scalar))
        refuse(addresses.back(), text("Zarr has no {}; add a cast to float32, or write HDF5", dtype.name()));
      if (const std::string cause = obstacle_in_axes(output.axes); !cause.empty()) refuse(addresses.back(), cause);
    }
    return addresses;
  }

  [[nodiscard]] TargetKind target_kind() const override { return TargetKind::folder; }
  [[nodiscard]] OutputTarget::Guard guard(const ResultOrder& /*order*/) const override { return refuse_to_lose_others; }
  [[nodiscard]] bool needs_tiles(const ResultForm& /*form*/) const override { return true; }

  [[nodiscard]] std::unique_ptr<ResultFiles> files(const ResultOrder& order, const ResultPaths& paths,
                                                   const std::vector<Shape>& tiles) const override {
    return make_result_files(order, paths, tiles);
  }

  [[nodiscard]] Address recorded_array(std::size_t number) const override {
    return {.dataset = '/' + recorded_array_path(number)};
  }

  [[nodiscard]] std::optional<ResultRecord> read_record(const fs::path& file) const override try {
    return is_store(file) ? std::optional(read_store_record(file).made) : std::nullopt;
  } catch (const InputError& error) {
    throw InputError(text("cannot read {}: {}", file.string(), error.what()));
  }

  [[nodiscard]] bool is_whole(const Address& result) const override try {
    return ChunkSink(result.file / result.dataset.substr(1)).find_lost_chunk().empty();
  } catch (const InputError&) {
    return false;
  }

  [[nodiscard]] const ShareFormat* shares() const override { return &shares_; }
  [[nodiscard]] const GrowingFormat* growth() const override { return &growing_format(); }

 private:
  ZarrShares shares_;
};

}  // namespace

const OutputFormat& output_format() {
  static const ZarrFormat format;
  return format;
}

}  // namespace refocal::zarr
