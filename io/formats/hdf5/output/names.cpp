#include "io/formats/hdf5/output/names.hpp"

#include <algorithm>

#include "engine/core/text.hpp"

namespace refocal::hdf5 {

std::string group_of(const std::string& dataset) {
  const std::size_t slash = dataset.rfind('/', dataset.find_last_not_of('/'));
  return slash == std::string::npos ? "/" : dataset.substr(0, slash + 1);
}

std::string first_free(const std::string& wanted, const std::function<bool(const std::string&)>& is_taken) {
  std::string name = wanted;
  for (int suffix = 2; is_taken(name); ++suffix) name = text("{}_{}", wanted, suffix);
  return name;
}

OutputNames name_outputs(const Address& address, const std::vector<OutputArray>& outputs) {
  OutputNames names{{as_result(address).dataset}};
  const std::string main = names.datasets.front();
  const std::string group = group_of(main);
  const std::string main_name(split(std::string_view(main).substr(group.size()), '/').front());
  const auto dataset_for = [&](const OutputArray& output) {
    return group + first_free(output.name, [&](const std::string& name) {
             return name == main_name || std::ranges::any_of(outputs, [&](const OutputArray& other) {
                      return (&other != &output && other.name == name) || type_name(other.spec.dtype) == name;
                    });
           });
  };
  if (const OutputArray& first = outputs.front(); !first.name.empty() && first.name != main_name)
    names.alias = dataset_for(first);
  for (std::size_t i = 1; i < outputs.size(); ++i) names.datasets.push_back(dataset_for(outputs[i]));
  return names;
}

}  // namespace refocal::hdf5
