#include "io/formats/matlab/elements.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/conventions/matlab_class.hpp"
#include "io/sources/stacked.hpp"

namespace refocal {
namespace {

constexpr const char* kStepMarks = "/{(";

/// A value on the way to the one that is wanted.
struct MatlabPlace {
  std::shared_ptr<const MatlabValue> value;
  /// The address so far, and the steps that remain.
  std::string name;
  std::string rest;
  /// The axes that stacking has added.
  int depth = 0;
};

[[noreturn]] void refuse_place(const MatlabPlace& place, std::string_view cause) {
  throw InputError(text("cannot use {}: {}", place.name, cause));
}

/// Adds the place's name to a reader's error.
template <class Read>
auto read_at_place(const MatlabPlace& place, const Read& read) try {
  return read();
} catch (const InputError& error) {
  refuse_place(place, error.what());
}

MatlabPlace step_down(const MatlabPlace& from, Index element, Index field, const std::string& step, std::string rest) {
  return {read_at_place(from, [&] { return from.value->child(element, field); }), from.name + step, std::move(rest),
          from.depth};
}

std::string describe_value(const MatlabValue::Header& header) {
  switch (header.kind) {
    case MatlabValue::Kind::numbers: return "an array of numbers";
    case MatlabValue::Kind::cell: return kMatlabCell;
    case MatlabValue::Kind::structs:
      return text("{} with the fields {}", header.count == 1 ? "a struct" : kMatlabStructs, join(header.fields));
    default: return header.remark;
  }
}

/// Removes an index in brackets from what remains, and returns it as counted from 0.
Index take_element_index(MatlabPlace& place, char closing) {
  const Index count = place.value->header().count;
  const std::size_t end = place.rest.find(closing);
  const std::optional<Index> index = parse_integer(trimmed(std::string_view(place.rest).substr(1, end - 1)));
  if (end == std::string::npos || !index || *index < 1 || *index > count) {
    refuse_place(place, text("it has {}, which one index counts from 1, so there is no {}", counted(count, "element"),
                             place.rest.substr(0, end == std::string::npos ? end : end + 1)));
  }
  place.rest.erase(0, end + 1);
  return *index - 1;
}

/// Removes a field's name from what remains, and returns the field's number.
Index take_field(MatlabPlace& place) {
  const MatlabValue::Header& header = place.value->header();
  if (!place.rest.starts_with('/')) refuse_place(place, text("it holds {}; name one", describe_value(header)));
  const std::size_t end = place.rest.find_first_of(kStepMarks, 1);
  const std::string field = place.rest.substr(1, end - 1);
  const auto found = std::ranges::find(header.fields, field);
  if (found == header.fields.end())
    refuse_place(place, text("it holds {}, and has no {}", describe_value(header), field));
  place.rest.erase(0, end);
  return found - header.fields.begin();
}

std::unique_ptr<Source> open_place(MatlabPlace place);

/// `step` names the way to an element.
std::unique_ptr<Source> stack_elements(MatlabPlace place, Index field, const std::function<std::string(Index)>& step) {
  // In HDF5, a cell can hold itself.
  constexpr int kDeepestStack = 8;
  const Index count = place.value->header().count;
  if (count == 0) refuse_place(place, "it has no elements");
  if (++place.depth > kDeepestStack) refuse_place(place, text("it nests more than {} deep", kDeepestStack));
  CallingThread thread;
  return make_stacked_source(
      {count, [=](Index element) { return open_place(step_down(place, element, field, step(element), place.rest)); },
       [=](Index element) { return place.name + step(element) + place.rest; }},
      thread);
}

std::unique_ptr<Source> open_in_cell(MatlabPlace place) {
  const auto step = [](Index element) { return text("{{{}}}", element + 1); };
  if (!place.rest.starts_with('{')) return stack_elements(std::move(place), 0, step);
  const Index element = take_element_index(place, '}');
  return open_place(step_down(place, element, 0, step(element), place.rest));
}

std::unique_ptr<Source> open_in_structs(MatlabPlace place) {
  const MatlabValue::Header& header = place.value->header();
  const bool is_indexed = place.rest.starts_with('(');
  const Index chosen = is_indexed ? take_element_index(place, ')') : 0;
  const Index field = take_field(place);
  const auto step = [name = header.fields[field], is_lone = header.count == 1](Index element) {
    return is_lone ? '/' + name : text("({})/{}", element + 1, name);
  };
  if (!is_indexed && header.count != 1) return stack_elements(std::move(place), field, step);
  return open_place(step_down(place, chosen, field, step(chosen), place.rest));
}

std::unique_ptr<Source> open_place(MatlabPlace place) {
  using enum MatlabValue::Kind;
  const MatlabValue::Header& header = place.value->header();
  if (header.kind == other) refuse_place(place, text("it holds {}, not an array of numbers", header.remark));
  if (header.kind == numbers && place.rest.empty()) return read_at_place(place, [&] { return place.value->open(); });
  if (header.kind == cell && !place.rest.starts_with('(')) return open_in_cell(std::move(place));
  if (header.kind == structs && !place.rest.starts_with('{')) return open_in_structs(std::move(place));
  refuse_place(place, text("it holds {}, and has no {}; a cell's element is named as c{{1}}, a struct's as s(1).field, "
                           "and a part of an array as x[0]",
                           describe_value(header), place.rest));
}

}  // namespace

std::string matlab_variable_of(const std::string& dataset) {
  return dataset.substr(0, dataset.find_first_of(kStepMarks, 1));
}

std::unique_ptr<Source> open_matlab_element(std::shared_ptr<const MatlabValue> variable, const Address& address) {
  const std::string name = matlab_variable_of(address.dataset);
  return open_place({std::move(variable), Address{address.file, name}.describe(), address.dataset.substr(name.size())});
}

}  // namespace refocal
