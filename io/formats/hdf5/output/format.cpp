#include "io/formats/hdf5/output/format.hpp"

#include "engine/core/text.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/output/growing.hpp"
#include "io/formats/hdf5/output/names.hpp"
#include "io/formats/hdf5/output/provenance.hpp"
#include "io/formats/hdf5/output/replacing.hpp"
#include "io/formats/hdf5/output/result_files.hpp"
#include "io/formats/hdf5/output/shares.hpp"
#include "io/formats/hdf5/reader.hpp"

namespace refocal::hdf5 {
namespace {

[[noreturn]] void refuse_result(const Address& address, std::string_view cause) {
  throw InputError(text("cannot write {}: {}", address.describe(), cause));
}

void check_variable(const Address& address, DType dtype) {
  constexpr std::size_t kMaxVariableLetters = 63;
  if (dtype.scalar == Scalar::float16)
    refuse_result(address, "a MAT file has no float16; cast to float32, or write HDF5");
  if (const std::string name = address.dataset.substr(1); !is_identifier(name) || name.size() > kMaxVariableLetters)
    refuse_result(address, "a variable's name is a letter, and then up to 62 letters, digits or underscores");
}

class Hdf5Format final : public OutputFormat {
 public:
  [[nodiscard]] std::vector<Address> place(const ResultOrder& order) const override {
    const auto& [typed, content, form] = order;
    const OutputNames names = name_outputs(typed, content.outputs);
    std::vector<Address> addresses;
    for (const std::string& dataset : names.datasets) addresses.push_back({typed.file, dataset});
    const Address& main = addresses.front();
    if (form.parts > 1 && form.codec)
      refuse_result(main, "choose --parts or --compress, as a compressed result is one file");
    if (!is_for_matlab(main)) return addresses;
    if (form.parts > 1) refuse_result(main, "a MAT file cannot be in parts");
    if (form.codec == Codec::zstd) refuse_result(main, "MATLAB reads gzip, but not zstd");
    for (std::size_t i = 0; i < addresses.size(); ++i) check_variable(addresses[i], content.outputs[i].spec.dtype);
    if (!names.alias.empty()) check_variable({typed.file, names.alias}, content.outputs.front().spec.dtype);
    return addresses;
  }

  [[nodiscard]] OutputTarget::Guard guard(const ResultOrder& order) const override {
    return guard_for_result(order.address.dataset, name_outputs(order.address, order.content.outputs).datasets);
  }

  [[nodiscard]] bool needs_tiles(const ResultForm& form) const override { return form.codec.has_value(); }

  [[nodiscard]] std::unique_ptr<ResultFiles> files(const ResultOrder& order, const ResultPaths& paths,
                                                   const std::vector<Shape>& tiles) const override {
    return make_result_files(order, paths, tiles);
  }

  [[nodiscard]] Address recorded_array(std::size_t number) const override {
    return {.dataset = recorded_array_name(number)};
  }

  [[nodiscard]] std::optional<ResultRecord> read_record(const std::filesystem::path& file) const override {
    if (!is_hdf5(file)) return std::nullopt;
    const auto held = lock();
    const Handle result = open_file(file);
    const double format = read_number(result, kFormatAttribute).value_or(1);
    return ResultRecord{read_string(result, kPipelineAttribute), read_string(result, kInputAttribute),
                        read_string(result, kRunAttribute), format > 1 ? static_cast<int>(format) : 1};
  }

  [[nodiscard]] bool is_whole(const Address& result) const override try {
    return open_input(result).missing.empty();
  } catch (const InputError&) {
    return false;
  }

  [[nodiscard]] const ShareFormat* shares() const override { return &share_format(); }
  [[nodiscard]] const GrowingFormat* growth() const override { return &growing_format(); }
};

}  // namespace

const OutputFormat& output_format() {
  static const Hdf5Format format;
  return format;
}

}  // namespace refocal::hdf5
