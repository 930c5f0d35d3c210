#include "pipeline/options/arrays.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "pipeline/options/text_file.hpp"

namespace refocal {
namespace {

void append_items(const Value& value, std::size_t depth, HostArray& array) {
  const bool is_list = value.kind == Value::Kind::list;
  if (depth == array.shape.size() && !is_list) {
    array.values.emplace_back(as_finite(value));
    return;
  }
  if (depth == array.shape.size() || !is_list || std::ssize(value.items) != array.shape[depth]) {
    value.fail(text("the rows of {} differ in length", value.key));
  }
  for (const Value& item : value.items) append_items(item, depth + 1, array);
}

/// Nested lists of the numbers from `next` on.
Value nest(const Value& blank, std::span<const Index> shape, const Number*& next) {
  Value value = blank;
  value.kind = shape.empty() ? Value::Kind::number : Value::Kind::list;
  if (shape.empty()) value.number = next++->real();
  for (Index i = 0; !shape.empty() && i < shape[0]; ++i) value.items.push_back(nest(blank, shape.subspan(1), next));
  return value;
}

HostArray from_lists(const Value& value) {
  HostArray array;
  for (const Value* level = &value; level != nullptr && level->kind == Value::Kind::list;) {
    array.shape.push_back(std::ssize(level->items));
    level = level->items.empty() ? nullptr : level->items.data();
  }
  append_items(value, 0, array);
  return array;
}

/// Works out each value when it is read, so that a long range takes no memory.
class RangeSource final : public Source {
 public:
  explicit RangeSource(const Value& value) : RangeSource(Options(value, range_keys(), "a range")) {}

  [[nodiscard]] bool is_concurrent() const override { return true; }

  [[nodiscard]] double at(Index index) const {
    return std::lerp(from_, to_, static_cast<double>(index) / static_cast<double>(std::max<Index>(count_ - 1, 1)));
  }

  void read(const Region& part, const Block& into, Executor& /*executor*/) override {
    for (Index i = part[0].begin; i < part[0].end(); ++i) into.as<double>()[i - into.region[0].begin] = at(i);
  }

 private:
  explicit RangeSource(const Options& range)
      : Source({{static_cast<Index>(range["count"].number)}, {Scalar::float64}}),
        from_(range["from"].number),
        to_(range["to"].number),
        count_(spec().shape[0]) {}

  double from_;
  double to_;
  Index count_;
};

HostArray from_range(const Value& value) {
  const RangeSource range(value);
  HostArray array{.shape = range.spec().shape};
  array.values.reserve(array.shape[0]);
  for (Index i = 0; i < array.shape[0]; ++i) array.values.emplace_back(range.at(i));
  return array;
}

/// Text that names no file may have been meant as a number.
const char* advice_on_number(std::string_view typed) {
  const std::size_t end = typed.find_first_not_of("0123456789+-.eE");
  if (end == std::string_view::npos) return "; a number takes no quotes";
  const bool has_unit = end > 0 && typed.find_first_of("0123456789") < end &&
                        typed.find_first_of("0123456789./\\:", end) == std::string_view::npos && typed[end - 1] != '.';
  return has_unit ? "; a number takes no unit, so write 12 mm as 0.012, and 5 MHz as 5e6" : "";
}

/// Says which option named the array that cannot be used.
template <class Load>
auto load_for(const Value& value, const Load& load) {
  try {
    return load();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& error) {
    value.fail(text("{}: {}{}", value.key, error.what(), advice_on_number(value.text)));
  }
}

HostArray as_reals(const Value& value, ArrayLoader& loader) {
  HostArray array = as_array(value, loader);
  if (array.complex) value.fail(text("{} must be real, not complex", value.key));
  if (array.values.empty()) value.fail(text("{} is empty", value.key));
  return array;
}

}  // namespace

std::vector<double> HostArray::reals() const {
  std::vector<double> parts;
  for (const Number number : values) parts.push_back(number.real());
  return parts;
}

const OptionTable& range_keys() {
  static const OptionTable table{
      {.name = "from", .kind = Option::Kind::number, .help = "the first value", .required = true},
      {.name = "to", .kind = Option::Kind::number, .help = "the last value", .required = true},
      {.name = "count", .kind = Option::Kind::count, .help = "how many", .required = true, .max = kMaxOptionElements},
  };
  return table;
}

HostArray ArrayLoader::read(const std::string& address, const std::filesystem::path& folder) {
  const std::unique_ptr<Source> source = open(address, folder);
  const ArraySpec& spec = source->spec();
  if (spec.elements() > kMaxOptionElements) {
    throw InputError(text("{} is beyond the limit of {} elements", format_shape(spec.shape), kMaxOptionElements));
  }
  return {spec.shape, read_numbers(*source, whole(spec.shape)), spec.dtype.complex};
}

std::string ArrayLoader::read_text(const std::filesystem::path& file) { return read_text_file(file, "the source"); }

std::unique_ptr<Source> NoArrays::open(const std::string& address, const std::filesystem::path& /*folder*/) {
  throw InputError(text("there is no array {}", address));
}

HostArray as_array(const Value& value, ArrayLoader& loader) {
  if (value.kind == Value::Kind::table) return from_range(value);
  if (value.kind != Value::Kind::text) return from_lists(value);
  HostArray array = load_for(value, [&] { return loader.read(value.text, value.origin.folder); });
  const auto bad = std::ranges::find_if(array.values, [](Number number) { return !is_finite(number); });
  if (bad != array.values.end()) {
    if (array.values.size() == 1) value.fail(text("{} is NaN or Inf in {}", value.key, value.text));
    const Index offset = bad - array.values.begin();
    value.fail(
        text("{} has a NaN or Inf at {}", value.key, value.origin.show_position(position_of(offset, array.shape))));
  }
  return array;
}

std::unique_ptr<Source> as_source(const Value& value, ArrayLoader& loader) {
  if (value.kind == Value::Kind::text)
    return load_for(value, [&] { return loader.open(value.text, value.origin.folder); });
  if (value.kind == Value::Kind::table) return std::make_unique<RangeSource>(value);
  const HostArray array = from_lists(value);
  const auto reals = std::make_shared<std::vector<double>>(array.reals());
  return std::make_unique<MemorySource>(ArraySpec{array.shape, {Scalar::float64}}, reals->data(), MemoryKind::pageable,
                                        reals);
}

LabelledSource as_input(const Value& value, ArrayLoader& loader) {
  if (value.kind != Value::Kind::text) return {as_source(value, loader)};
  return load_for(value, [&] { return loader.open_further_input(value.text, value.origin.folder); });
}

Value load_numbers(const Option& option, const Value& address, ArrayLoader& loader) {
  constexpr std::size_t kMaxNumbers = 256;
  HostArray array = option.takes_any_unit ? as_reals(address, loader) : as_real_array(address, loader);
  if (array.values.size() > kMaxNumbers)
    address.fail(
        text("{} takes a number or a few, but {} is {}", address.key, address.text, format_shape(array.shape)));
  // MATLAB stores a number as 1 x 1, and a list as a row or a column.
  std::erase(array.shape, 1);
  return to_lists({.key = address.key, .origin = address.origin}, array);
}

Value to_lists(const Value& blank, const HostArray& array) {
  const Number* next = array.values.data();
  return nest(blank, array.shape, next);
}

HostArray as_real_array(const Value& value, ArrayLoader& loader) {
  HostArray array = as_reals(value, loader);
  const std::string unit = value.kind == Value::Kind::text ? loader.unit_of(value.text, value.origin.folder) : "";
  if (is_scaled_unit(unit)) {
    value.fail(text(
        R"({} is in "{}", which {} does not convert; lengths are in metres, times in seconds, frequencies in hertz and a kernel's sizes in samples)",
        value.text, unit, value.key));
  }
  return array;
}

HostArray as_vector(const Value& value, ArrayLoader& loader) {
  HostArray array = as_real_array(value, loader);
  if (array.shape.empty()) return array;
  if (std::ranges::max(array.shape) != std::ssize(array.values)) {
    value.fail(text("{} must be a number or a vector, not {}", value.key, value.origin.show(array.shape)));
  }
  // MATLAB stores a number as 1 x 1.
  const bool is_stored_number = value.kind == Value::Kind::text && array.shape == Shape{1, 1};
  array.shape = is_stored_number ? Shape{} : Shape{std::ssize(array.values)};
  return array;
}

}  // namespace refocal
