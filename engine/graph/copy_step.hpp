#pragma once

#include <memory>
#include <string>

#include "engine/graph/step.hpp"

namespace refocal {

/// A step whose output equals its input. `name` says in a plan why it is there.
std::shared_ptr<const Step> make_copy(std::string name, const ArraySpec& array);

}  // namespace refocal
