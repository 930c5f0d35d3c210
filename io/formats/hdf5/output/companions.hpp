#pragma once

#include <algorithm>
#include <map>

#include "engine/core/axis.hpp"
#include "io/formats/hdf5/output/writer.hpp"

namespace refocal::hdf5 {

/// Adds the axes of a group's datasets to it, as dimension scales, and readings. They take the names that are left.
class Companions {
 public:
  /// `group` ends in a slash. `has_scales` says whether any of its datasets has a known axis.
  Companions(const Writer& writer, std::string group, bool has_scales);

  /// Datasets share the axes that are equal. An axis whose name is taken gets `owner` in front, if there is one.
  void add_axes(hid_t dataset, const std::vector<Axis>& axes, const std::string& owner);

  /// Returns where in the file its values lie.
  Index add_reading(const Reading& reading);

 private:
  /// A scale that has been stored.
  struct Scale {
    Axis axis;
    Handle dataset;
  };

  /// Each finds the scale that an earlier dataset has, or else makes one.
  hid_t scale_for(const Axis& axis, const std::string& owner, const std::vector<hid_t>& in_use);
  hid_t placeholder_for(unsigned dimension, Index length);

  [[nodiscard]] std::string free_name(const std::string& wanted) const;
  [[nodiscard]] Handle add(const std::string& name, const char* role, const std::string& unit, const ArraySpec& spec,
                           const void* values) const;

  const Writer& writer_;
  std::string group_;
  /// The variables of a MAT file cannot have scales attached.
  bool attaches_;
  std::vector<Scale> scales_;
  std::map<std::pair<unsigned, Index>, Handle> placeholders_;
};

inline bool has_known_axis(const std::vector<Axis>& axes) { return std::ranges::any_of(axes, &Axis::is_known); }

}  // namespace refocal::hdf5
