#include "apps/refocal/inputs.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/hdf5/reader.hpp"
#include "io/formats/raw/raw.hpp"
#include "io/sources/sliced.hpp"
#include "pipeline/options/selection.hpp"

namespace refocal::app {
namespace {

bool exists_as_written(const Address& address) try {
  return exists(address.file) && (address.dataset.empty() || !list_arrays(address).empty());
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace

TypedInput TypedInput::parse(const std::string& written, const RawFlags& raw, const std::filesystem::path& folder) {
  TypedInput input{Address::parse(written, folder)};
  const std::size_t bracket = written.rfind('[');
  if (written.ends_with(']') && bracket != std::string::npos && bracket > 0 && !exists_as_written(input.address)) {
    input = {Address::parse(std::string(trimmed(std::string_view(written).substr(0, bracket))), folder),
             written.substr(bracket)};
  }
  // A folder is recorded by its name, which a final slash would hide.
  if (std::filesystem::path& file = input.address.file; !file.has_filename()) file = file.parent_path();
  if (raw.layout) {
    if (!input.address.dataset.empty()) throw InputError(text("with --raw, {} cannot name a dataset", written));
    input.address.dataset = text("{}{}{}{}", kRawPrefix, *raw.layout, raw.offset ? ":" : "", raw.offset.value_or(""));
  }
  return input;
}

Input TypedInput::open() const {
  if (selection.empty()) return open_input(address);
  Input input = open_incomplete_input(address);
  const Shape shape = input.source->spec().shape;
  const Value index{
      .kind = Value::Kind::text, .text = selection, .key = "the selection", .origin = {address.describe() + selection}};
  const auto [slices, clipped] = read_selection(index, shape);
  refuse_missing(input, slices);
  if (clipped)
    input.warnings.push_back(
        index.located(text("the selection reaches beyond {}, and is cut short", format_shape(shape))));
  input.source = make_sliced_source(std::move(input.source), slices);
  input.axes = slice_axes(input.axes, slices);
  return input;
}

std::string TypedInput::under_name(const std::filesystem::path& file) const {
  return Address{file, address.dataset}.describe() + selection;
}

std::string dataset_of(const Input& input) { return input.address.dataset.empty() ? "/data" : input.address.dataset; }

bool is_in_hdf5(const Address& address) {
  return hdf5::is_hdf5(address.file) && !is_raw_layout(address.dataset) && !hdf5::names_matlab_elements(address);
}

std::string unit_at(const Address& address) { return is_in_hdf5(address) ? hdf5::read_unit(address) : ""; }

}  // namespace refocal::app
