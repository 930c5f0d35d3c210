#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// A user's kernel, and what it is given.
struct UserKernel {
  std::string file_name;
  std::string text;
  std::string entry;
  /// The shape and type of the result.
  ArraySpec array;
  /// The halo along each axis. The step's input has already been padded by it.
  Shape halo;
  /// C++ that declares the parameters, and their values in that order.
  std::string declarations;
  std::vector<double> parameters;
};

std::shared_ptr<const Step> make_user_step(UserKernel kernel);

}  // namespace refocal
