#include "io/formats/hdf5/output/result_file.hpp"

#include "io/formats/hdf5/output/replacing.hpp"
#include "io/formats/hdf5/output/result_layout.hpp"

namespace refocal::hdf5 {

ResultFile::ResultFile(const Address& address, const Content& content, const OutputRules& rules)
    : pending_(address.file, rules, guard_for_result(address.dataset)),
      data_offset_(lay_out(pending_.path(), address, {{{content.spec, content.axes}}, content.readings}, {Dense{}})
                       .layout.offsets[0]),
      file_(std::make_shared<platform::File>(pending_.path(), address.file.string())),
      sink_(content.spec, file_, data_offset_) {}

void ResultFile::commit() {
  file_->close();
  pending_.commit();
}

}  // namespace refocal::hdf5
