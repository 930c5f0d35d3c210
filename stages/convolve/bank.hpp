#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// Joins the steps of filters that differ only in their taps. The result has an axis that lists them, before `axis`,
/// which must be their first with a window.
std::shared_ptr<const Step> make_bank(std::vector<std::shared_ptr<const Step>> filters, std::size_t axis);

}  // namespace refocal
