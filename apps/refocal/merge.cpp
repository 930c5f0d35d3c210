#include "io/shares/merge.hpp"

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "engine/core/text.hpp"
#include "io/hdf5/result_layout.hpp"
#include "io/resume/run_folder.hpp"

namespace refocal::app {

void merge(const MergeArguments& arguments) {
  const std::filesystem::path file = Address::parse(arguments.output).file;
  const OutputTarget target(file, {arguments.force, !arguments.no_sync}, hdf5::refuse_foreign_datasets);
  const RunFolder lock(target.path());
  const Index shares = merge_shares(target).shares;
  if (!arguments.quiet) say(text("Joined {} as {}.", counted(shares, "part"), file.string()));
}

}  // namespace refocal::app
