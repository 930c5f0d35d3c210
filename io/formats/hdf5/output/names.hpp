#pragma once

// The names of a result's datasets, which all lie in one group.

#include <functional>

#include "io/output/content.hpp"

namespace refocal::hdf5 {

/// The dataset is /data unless one is named.
inline Address as_result(const Address& address) {
  return {address.file, address.dataset.empty() ? "/data" : address.dataset};
}

/// The group that holds a dataset, with its closing slash.
std::string group_of(const std::string& dataset);

/// `wanted`, or if that is taken the first of wanted_2, wanted_3 and so on that is not.
std::string first_free(const std::string& wanted, const std::function<bool(const std::string&)>& is_taken);

/// The name under which a file declares a complex type, for netCDF.
inline std::string type_name(DType dtype) { return "refocal_" + dtype.name(); }

struct OutputNames {
  /// The full name of each output's dataset.
  std::vector<std::string> datasets;
  /// A second link to the main output, for its stage's name. It is empty if none is needed.
  std::string alias;
};

/// The main output lies at the address, and the others beside it under their own names. One whose name the main
/// dataset has taken gets a number.
OutputNames name_outputs(const Address& address, const std::vector<OutputArray>& outputs);

}  // namespace refocal::hdf5
