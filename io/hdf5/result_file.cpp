#include "io/hdf5/result_file.hpp"

#include "io/hdf5/replacing.hpp"
#include "io/hdf5/result_layout.hpp"

namespace refocal::hdf5 {

ResultFile::ResultFile(const Address& address, const ResultContent& content, const OutputRules& rules)
    : pending_(address.file, rules, guard_for_result(address.dataset)),
      data_offset_(lay_out(pending_.path(), as_result(address), content).offsets[0]),
      file_(std::make_shared<platform::File>(pending_.path(), address.file.string())),
      sink_(content.spec, file_, data_offset_) {}

void ResultFile::commit() {
  file_->close();
  pending_.commit();
}

}  // namespace refocal::hdf5
