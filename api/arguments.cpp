#include "api/arguments.hpp"

#include <algorithm>

#include "api/datasets.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "pipeline/engine_options.hpp"
#include "pipeline/options/expression_tokens.hpp"
#include "pipeline/options/references.hpp"
#include "pipeline/options/selection.hpp"
#include "pipeline/pipeline.hpp"

namespace refocal::api {
namespace {

/// A person would not read more numbers than this in a pipeline file.
constexpr Index kMaxWrittenOut = 256;
constexpr std::string_view kInputsPrefix = "inputs.";

std::string simplified(std::string_view key) {
  std::string letters = lower_case(key);
  std::erase(letters, '_');
  return letters;
}

/// The option that the part of the key before any dot names, or null.
const Option* find_option(const OptionTable& options, std::string_view key) {
  const std::string wanted = simplified(key.substr(0, key.find('.')));
  const auto found =
      std::ranges::find_if(options, [&](const Option& option) { return simplified(option.name) == wanted; });
  return found == options.end() ? nullptr : &*found;
}

[[noreturn]] void refuse_key(std::string_view owner, std::string_view key, const std::string& advice) {
  throw InputError(text(R"({} has no option "{}"; {})", owner, key, advice));
}

/// The last argument for the stage's option of this kind, if it is a `Given`.
template <class Given>
const Given* find_given(const OptionTable& options, Option::Kind kind, const std::vector<Argument>& arguments) {
  const Given* found = nullptr;
  for (const Argument& argument : arguments) {
    const Option* const option = find_option(options, argument.key);
    if (option != nullptr && option->kind == kind) found = std::get_if<Given>(&argument.given);
    // After the expression, its key can only be one of its variables.
    if (found != nullptr && kind == Option::Kind::expression) break;
  }
  return found;
}

bool names_variable(const std::string* expression, const std::string& key) {
  if (expression == nullptr) return false;
  const Value value{.kind = Value::Kind::text, .text = *expression, .key = "expr"};
  return std::ranges::count(tokenise(value), key, &Token::text) > 0;
}

/// Whether the option is left to a default of the last axis alone.
bool defaults_to_last_axis(const Option& option, const Value& table) {
  if (option.kind != Option::Kind::axes || table.find(option.name) != nullptr) return false;
  if (option.fallback) {
    const std::vector<Value> axes = as_items(*option.fallback);
    return axes.size() == 1 && axes.front().number == -1;
  }
  // A kernel's shape says where it lies, but a chirp is neither a row nor a column, and a bank has its vectors in
  // columns whichever way the signal lies.
  if (const Value* const bank = table.find("bank"); bank != nullptr && bank->flag) return true;
  const Value* const kernel = table.find("kernel");
  return kernel != nullptr && kernel->find("chirp") != nullptr;
}

/// MATLAB's functions skip first dimensions of length 1, one subscript indexes a row as it does a column, and some
/// options have a default of MATLAB's own. The table says so, and means the same when it is saved.
void add_matlabs_defaults(Value& table, const OptionTable& options) {
  for (const Option& option : options) {
    if (defaults_to_last_axis(option, table))
      table.put({.kind = Value::Kind::text, .text = "auto", .key = option.name, .origin = table.origin});
    if (std::optional<Value> custom = option.matlab_fallback; custom && table.find(option.name) == nullptr) {
      custom->key = option.name;
      custom->origin = table.origin;
      table.put(std::move(*custom));
    }
    const Value* const given = table.find(option.name);
    if (option.kind == Option::Kind::selection && given != nullptr && has_lone_subscript(*given) &&
        table.find("linear") == nullptr)
      table.put({.kind = Value::Kind::flag, .flag = true, .key = "linear", .origin = table.origin});
  }
}

Value nest(const Value& blank, const Shape& shape, const HostArray& array) {
  return to_lists(blank, {shape, array.values});
}

/// A small array that was lent becomes its numbers, as they are now.
Argument with_numbers(Argument argument) {
  const auto* const array = std::get_if<CallerArray>(&argument.given);
  if (std::optional<HostArray> numbers = array != nullptr ? written_out(*array) : std::nullopt)
    argument.given = std::move(*numbers);
  return argument;
}

/// Whether MATLAB lists the option's items in the opposite order.
bool follows_axes(const Option& option) {
  using enum Option::Kind;
  return contains(std::array{per_axis, signed_per_axis, reach, axes, index_ranges, margins}, option.kind);
}

/// Reads a file before there is a context to keep its arrays.
class UncachedLoader final : public ArrayLoader {
 public:
  std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) override {
    const auto dataset = std::make_shared<Dataset>(
        platform::absolute_path(platform::named_in(folder, address)).string(), kMiB, CallerMonitor(nullptr));
    units_[address] = dataset->header().unit;
    return dataset->source();
  }

  std::string unit_of(const std::string& address, const std::filesystem::path& /*folder*/) override {
    return units_.at(address);
  }

 private:
  std::map<std::string, std::string> units_;
};

bool is_index(std::string_view key) { return !key.empty() && key.front() >= '0' && key.front() <= '9'; }

/// An expression may have a variable called `input` or `name`, but the value of a variable is never a bare name.
bool is_name_of_stage(const Argument& argument) {
  const Option* const option = find_option(graph_keys(), argument.key);
  const auto* const words = std::get_if<std::string>(&argument.given);
  return option != nullptr && option->kind == Option::Kind::word && words != nullptr && is_identifier(*words);
}

}  // namespace

std::optional<HostArray> written_out(const CallerArray& array) {
  const auto& [shape, dtype] = array.spec();
  if (const Index count = element_count(shape); count == 0 || count > kMaxWrittenOut || dtype.complex)
    return std::nullopt;
  HostArray numbers{shape, read_numbers(*array.source(), whole(shape))};
  if (!std::ranges::all_of(numbers.values, [](Number number) { return is_finite(number); })) return std::nullopt;
  return numbers;
}

bool is_key_of_input(std::string_view key) { return lower_case(key.substr(0, kInputsPrefix.size())) == kInputsPrefix; }

Document ArgumentReader::read(const PipelineBuilder& builder) && {
  Document document;
  Value stages = read_stages(builder, "stage");
  document.value.items.reserve(3);
  for (Value* const table : {&engine_, &inputs_, &stages}) document.value.items.push_back(std::move(*table));
  document.arrays = std::move(arrays_);
  return document;
}

void ArgumentReader::add_file(const Value& file, Value& stages) {
  for (Value* const table : {&engine_, &inputs_}) {
    if (const Value* const given = file.find(table->key)) {
      for (const Value& entry : given->items) table->put(entry);
    }
  }
  if (const Value* const tables = file.find("stage"))
    std::ranges::move(as_items(*tables), std::back_inserter(stages.items));
}

Value ArgumentReader::read_stages(const PipelineBuilder& builder, const std::string& key) {
  Value stages{.kind = Value::Kind::list, .key = key};
  for (const PipelineBuilder::Part& part : builder.parts()) {
    if (part.file) add_file(*part.file, stages);
    if (part.type) {
      stages.items.push_back(read_stage(*part.type, part.arguments));
    } else {
      for (const Argument& argument : part.arguments)
        is_key_of_input(argument.key) ? put_further_input(argument) : put_setting(with_numbers(argument));
    }
    for (const Argument& argument : part.further_inputs) put_further_input(argument);
  }
  return stages;
}

Value ArgumentReader::read_body(const PipelineBuilder& body, const std::string& key) {
  const std::size_t outer_rank = min_rank_;
  Value outer_inputs = std::exchange(inputs_, Value{.key = "inputs"});
  const Value outer_engine = engine_;
  Value stages = read_stages(body, key);
  min_rank_ = outer_rank;
  for (const Value& outer : outer_engine.items) {
    if (const Value& own = *engine_.find(outer.key); own.describe() != outer.describe())
      own.fail(text("{} has {} = {}, but its pipeline has {}", key, own.key, own.describe(), outer.describe()));
  }
  // There is one table of inputs, so the body's would replace an input that the stages before it use.
  for (const Value& input : std::exchange(inputs_, std::move(outer_inputs)).items) {
    if (inputs_.find(input.key) != nullptr)
      input.fail(text(R"({} has an input "{}", and so has its pipeline; give it once, outside)", key, input.key));
    inputs_.put(input);
  }
  return stages;
}

Value ArgumentReader::read_stage(const std::string& type, const std::vector<Argument>& given) {
  Value table{.key = "stage", .origin = origin_};
  table.put({.kind = Value::Kind::text, .text = type, .key = "type", .origin = origin_});
  const auto is_method = [](const Argument& argument) { return simplified(argument.key) == "method"; };
  for (const Argument& argument : given) {
    if (is_method(argument)) table.put(read_value({.name = "method", .kind = Option::Kind::choice}, argument));
  }
  const StageType& stage = stage_type_of(table);
  const OptionTable& options = stage.options;
  std::vector<Argument> arguments;
  for (const Argument& argument : given) {
    if (is_key_of_input(argument.key) && find_option(options, argument.key) == nullptr) {
      put_further_input(argument);
    } else {
      arguments.push_back(with_numbers(argument));
    }
  }
  const auto* const expression = find_given<std::string>(options, Option::Kind::expression, arguments);
  const auto* const axes = find_given<HostArray>(options, Option::Kind::axes, arguments);
  min_rank_ = axes != nullptr && origin_.column_major ? axes->values.size() : 0;

  for (const Argument& argument : arguments) {
    const bool may_be_variable = std::get_if<std::string>(&argument.given) != expression &&
                                 !is_key_of_input(argument.key) && !is_name_of_stage(argument);
    if (may_be_variable && names_variable(expression, argument.key.substr(0, argument.key.find('.')))) {
      put(table, options, "inputs." + argument.key, argument);
    } else if (find_option(options, argument.key) != nullptr) {
      put(table, options, argument.key, argument);
    } else if (find_option(graph_keys(), argument.key) != nullptr) {
      put(table, graph_keys(), argument.key, argument);
    } else if (argument.key.starts_with("engine.") || find_option(engine_options(), argument.key) != nullptr) {
      put_setting(argument);
    } else if (!is_method(argument)) {
      const std::string methods = other_methods_with(
          stage, [&](const Option& option) { return simplified(option.name) == simplified(argument.key); });
      refuse_key(type, argument.key,
                 methods.empty() ? advice_on_key(argument.key, {&options, &graph_keys(), &engine_options()}) : methods);
    }
  }
  if (origin_.column_major) add_matlabs_defaults(table, options);
  return table;
}

void ArgumentReader::put_further_input(const Argument& argument) {
  // An array stays one at any size, so that it keeps its type and a run can replace it. A range's keys take numbers.
  const std::string_view key = std::string_view(argument.key).substr(kInputsPrefix.size());
  const std::size_t dot = key.find('.');
  const std::string name(key.substr(0, dot));
  min_rank_ = 0;
  put(inputs_, {{.name = name, .kind = Option::Kind::array, .keys = range_keys()}}, key,
      dot == std::string_view::npos ? argument : with_numbers(argument));
}

void ArgumentReader::put_setting(const Argument& argument) {
  constexpr std::string_view kPrefix = "engine.";
  put(engine_, engine_options(),
      std::string_view(argument.key).substr(argument.key.starts_with(kPrefix) ? kPrefix.size() : 0), argument);
}

void ArgumentReader::put(Value& table, const OptionTable& options, std::string_view key, const Argument& argument) {
  const Option* const option = find_option(options, key);
  if (options.empty()) throw InputError(text("{} takes no table or struct", table.key));
  if (option == nullptr) refuse_key(table.key, key, advice_on_key(key, {&options}));
  const std::size_t dot = key.find('.');
  if (dot == std::string_view::npos) return table.put(read_value(*option, argument));

  key.remove_prefix(dot + 1);
  const Value::Kind form = is_index(key) ? Value::Kind::list : Value::Kind::table;
  const Value* const earlier = table.find(option->name);
  Value inner = earlier != nullptr && earlier->kind == form
                    ? *earlier
                    : Value{.kind = form, .key = option->name, .origin = origin_};
  if (form == Value::Kind::list) {
    put_item(inner, *option, key, argument);
  } else if (option->kind == Option::Kind::arrays || option->kind == Option::Kind::numbers) {
    // The user chooses these names, and their spelling stands.
    const Option::Kind kind = option->kind == Option::Kind::arrays ? Option::Kind::array : Option::Kind::custom;
    put(inner, {{.name = std::string(key.substr(0, key.find('.'))), .kind = kind, .keys = option->keys}}, key,
        argument);
  } else {
    put(inner, option->keys, key, argument);
  }
  table.put(std::move(inner));
}

void ArgumentReader::put_item(Value& list, Option option, std::string_view indices, const Argument& argument) {
  if (option.kind == Option::Kind::array) option.kind = Option::Kind::custom;
  if (indices.find_first_not_of("0.") == std::string_view::npos) list.items.clear();
  const std::size_t dot = indices.find('.');
  const std::string_view index = indices.substr(0, dot);
  const bool is_next = index == std::to_string(list.items.size());
  if (!is_next && (dot == std::string_view::npos || index != std::to_string(std::ssize(list.items) - 1)))
    list.fail(text("the items of {} must be given in order, from 0", list.key));
  if (dot == std::string_view::npos) {
    const bool is_reversed = origin_.column_major && follows_axes(option);
    list.items.insert(is_reversed ? list.items.begin() : list.items.end(), read_value(option, argument));
    return;
  }
  if (is_next) list.items.push_back({.kind = Value::Kind::list, .key = list.key, .origin = origin_});
  put_item(list.items.back(), option, indices.substr(dot + 1), argument);
}

Value ArgumentReader::read_value(const Option& option, const Argument& argument) {
  Value value{.kind = Value::Kind::text, .key = option.name, .origin = origin_};
  const auto* const body = std::get_if<std::shared_ptr<const PipelineBuilder>>(&argument.given);
  if ((body != nullptr) != (option.kind == Option::Kind::stages))
    value.fail(text("{} {} be a pipeline", option.name, body != nullptr ? "cannot" : "must"));
  if (body != nullptr) return read_body(**body, option.name);
  if (const auto* const words = std::get_if<std::string>(&argument.given)) {
    value.text = *words;
    value.origin.folder = argument.folder;
    if (!origin_.column_major || !follows_axes(option) || !refers_to_numbers(option, value) ||
        looks_like_reading(value))
      return read_text(option, std::move(value));
    // These numbers are in MATLAB's order and the pipeline is not, so it cannot keep their address.
    UncachedLoader loader;
    return read_value(option, {argument.key, as_real_array(value, loader)});
  }
  if (option.kind == Option::Kind::array) return read_array(std::move(value), argument);
  if (option.kind == Option::Kind::selection) {
    value.fail(text("{} must be text, such as {}", option.name,
                    origin_.column_major ? "'(301:600, :)'" : R"("[..., 300:600]")"));
  }
  const auto* const numbers = std::get_if<HostArray>(&argument.given);
  if (numbers == nullptr) value.fail(text("{} cannot be empty, complex, NaN, Inf or a large array", option.name));
  if (option.kind == Option::Kind::index_ranges) return read_index_ranges(value, *numbers);
  if (option.kind == Option::Kind::margins) return read_margins(value, *numbers);
  return read_list(option, std::move(value), *numbers);
}

Value ArgumentReader::read_text(const Option& option, Value value) const {
  if (option.kind == Option::Kind::choice) value.text = lower_case(value.text);
  if (!origin_.column_major) return value;
  if (option.kind == Option::Kind::expression) value.text = expression_from_column_major(value);
  if (option.kind == Option::Kind::selection) value.text = selection_from_column_major(value);
  for (const auto& [matlab, ours] : {std::pair{"half", "float16"}, {"single", "float32"}, {"double", "float64"}}) {
    if (value.is(matlab) && contains(option.words, ours)) value.text = ours;
  }
  return value;
}

Value ArgumentReader::read_list(const Option& option, Value value, const HostArray& numbers) const {
  const Index count = std::ssize(numbers.values);
  if (count > 1 && std::ranges::max(numbers.shape) != count) {
    value.fail(text("{} cannot be a matrix, and is {}", option.name, origin_.show(numbers.shape)));
  }
  const bool is_number = origin_.column_major ? count == 1 : numbers.shape.empty();
  value = nest(value, is_number ? Shape{} : Shape{count}, numbers);
  if (option.kind == Option::Kind::flag && is_number && (value.number == 0 || value.number == 1)) {
    value.kind = Value::Kind::flag;
    value.flag = value.number == 1;
  }
  if (!origin_.column_major) return value;
  if (follows_axes(option)) std::ranges::reverse(value.items);
  if (option.kind == Option::Kind::axes) {
    for (Value& axis : is_number ? std::span(&value, 1) : std::span(value.items))
      axis.number = -static_cast<double>(as_integer(axis, 1, kMaxAxes));
  }
  return value;
}

Value ArgumentReader::read_margins(const Value& value, const HostArray& numbers) const {
  if (!origin_.column_major) return nest(value, numbers.shape, numbers);
  const Index count = std::ssize(numbers.values);
  if (count == 1) return nest(value, {}, numbers);
  if (numbers.shape.size() > 2 || numbers.shape.front() != 2) {
    value.fail(text("{} must be a number, or have a row [before after] for each dimension, and is {}", value.key,
                    origin_.show(numbers.shape)));
  }
  const Index rows = count / 2;
  HostArray pairs;
  for (Index row = rows; row-- > 0;) {
    for (const Index column : {0, 1}) pairs.values.push_back(numbers.values[rows * column + row]);
  }
  return nest(value, {rows, 2}, pairs);
}

Value ArgumentReader::read_index_ranges(const Value& value, const HostArray& numbers) const {
  if (!origin_.column_major) return nest(value, numbers.shape, numbers);
  if (numbers.shape != Shape{2, 2}) {
    value.fail(text("{} must have a row [first last] for each of two dimensions, and is {}", value.key,
                    origin_.show(numbers.shape)));
  }
  HostArray ranges;
  for (const Index row : {1, 0}) {
    for (const Index column : {0, 1}) ranges.values.push_back(numbers.values[2 * column + row] - 1.0);
  }
  return nest(value, numbers.shape, ranges);
}

Value ArgumentReader::read_array(Value value, const Argument& argument) {
  if (const auto* const copy = std::get_if<HostArray>(&argument.given)) {
    Shape shape = origin_.column_major && copy->values.size() == 1 ? Shape{} : copy->shape;
    if (shape.size() < min_rank_) shape.insert(shape.begin(), min_rank_ - shape.size(), 1);
    return nest(value, shape, *copy);
  }
  const CallerArray array = std::get<CallerArray>(argument.given).with_rank(min_rank_);
  value.text = text("<array {}: {}>", arrays_.size() + 1, array.spec().describe());
  arrays_.emplace(value.text, array);
  return value;
}

}  // namespace refocal::api
