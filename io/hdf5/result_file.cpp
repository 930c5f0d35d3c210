#include "io/hdf5/result_file.hpp"

#include <algorithm>

#include "io/hdf5/result_layout.hpp"

namespace refocal::hdf5 {

ResultFile::ResultFile(const Address& address, const ArraySpec& spec, const OutputRules& rules)
    : address_(as_result(address)),
      pending_(address.file, rules, refuse_foreign_datasets),
      data_offset_(lay_out(pending_.path(), address_, spec)),
      file_(std::make_shared<platform::File>(pending_.path(), address.file.string())),
      sink_(spec, file_, data_offset_) {}

void ResultFile::commit(const std::vector<Axis>& axes, const std::vector<Reading>& readings) {
  const Shape& shape = sink_.spec().shape;
  const auto fits = [](const Axis& axis, Index length) {
    return !axis.is_known() || std::ssize(axis.coordinates) == length;
  };
  REFOCAL_CHECK(axes.empty() || std::ranges::equal(axes, shape, fits));
  file_->close();
  if (!readings.empty() || std::ranges::any_of(axes, &Axis::is_known)) {
    add_companions(pending_.path(), address_, axes, readings);
  }
  pending_.commit();
}

}  // namespace refocal::hdf5
