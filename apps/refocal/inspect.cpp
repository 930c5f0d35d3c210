#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "io/hdf5/listing.hpp"
#include "io/hdf5/reader.hpp"

namespace refocal::app {

void info(const std::string& address) {
  const auto [file, dataset] = Address::parse(address);
  std::vector<std::vector<std::string>> rows;
  for (const hdf5::DatasetInfo& found : hdf5::list_datasets(file, dataset.empty() ? "/" : dataset)) {
    if (found.spec) {
      rows.push_back({found.name, format_shape(found.spec->shape), found.spec->dtype.name(),
                      format_bytes(found.spec->bytes()), found.remark});
    } else {
      rows.push_back({found.name, found.remark});
    }
  }
  if (rows.empty()) say(address + " holds no dataset");
  say_table(rows);
}

void preview(const PreviewArguments& arguments) {
  OutputRules rules{.force = arguments.force};
  const Address input = Address::parse(arguments.input);
  const std::unique_ptr<Source> source = hdf5::open_source(input, &rules.inputs);
  platform::catch_interrupts();
  PngFile file(arguments.picture, rules);
  file.commit(render(*source, arguments.view, poll_interrupt, hdf5::read_axes(input)));
}

}  // namespace refocal::app
