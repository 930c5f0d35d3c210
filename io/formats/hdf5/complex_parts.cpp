#include "io/formats/hdf5/complex_parts.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "engine/core/text.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/links.hpp"
#include "io/formats/hdf5/types.hpp"

namespace refocal::hdf5 {
namespace {

struct PartSpelling {
  const char* real;
  const char* imaginary;
  bool is_unmistakable;
};

/// py_front/refocal/_decoder.py has the same list.
constexpr auto kPartSpellings = std::to_array<PartSpelling>({{"r", "i", false},
                                                             {"re", "im", true},
                                                             {"real", "im", true},
                                                             {"real", "img", true},
                                                             {"real", "imag", true},
                                                             {"real", "imaginary", true},
                                                             {"realpart", "imagpart", true},
                                                             {"realpart", "imaginarypart", true},
                                                             {"i", "q", false},
                                                             {"inphase", "quadrature", true}});

std::string bare_word(const std::string& name) {
  std::string word = lower_case(name);
  std::erase_if(word, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  return word;
}

std::optional<Shape> shape_of_real_dataset(hid_t group, const std::string& name) {
  const Handle part = try_open(group, name);
  if (part < 0 || H5Iget_type(part) != H5I_DATASET) return std::nullopt;
  const std::optional<Element> element = read_as_number(Handle(H5Dget_type(part), "read a type"));
  if (!element || element->dtype.complex) return std::nullopt;
  return shape_with_elements(part, *element);
}

}  // namespace

std::optional<PartNames> find_part_names(const std::vector<std::string>& names) {
  std::multimap<std::string, std::string> by_word;
  for (const std::string& name : names) by_word.emplace(bare_word(name), name);
  std::optional<PartNames> found;
  for (const auto& [real, imaginary, is_unmistakable] : kPartSpellings) {
    if (by_word.count(real) != 1 || by_word.count(imaginary) != 1) continue;
    if (found) return std::nullopt;
    found = {by_word.find(real)->second, by_word.find(imaginary)->second, is_unmistakable};
  }
  return found;
}

std::optional<PartNames> find_parts_in_group(hid_t object) {
  // A MATLAB struct is a struct in every version of the format.
  if (object < 0 || H5Iget_type(object) != H5I_GROUP || has_attribute(object, "MATLAB_class")) return std::nullopt;
  std::optional<PartNames> parts = find_part_names(names_in_group(object));
  if (!parts) return std::nullopt;
  const std::optional<Shape> shape = shape_of_real_dataset(object, parts->real);
  return shape && shape == shape_of_real_dataset(object, parts->imaginary) ? parts : std::nullopt;
}

}  // namespace refocal::hdf5
