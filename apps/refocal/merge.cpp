#include "io/shares/merge.hpp"

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "engine/core/text.hpp"
#include "io/extensions.hpp"
#include "io/hdf5/replacing.hpp"
#include "io/shares/shares_folder.hpp"

namespace refocal::app {

void merge(const MergeArguments& arguments) {
  const Address address = Address::parse(arguments.output);
  const std::filesystem::path& file = address.file;
  check_extension(file, OutputFormat::hdf5);
  const auto guard = [&](const std::filesystem::path& earlier) {
    // The shards may have named a dataset, although this call does not.
    const std::string dataset = hdf5::result_in(SharesFolder(earlier).result_file());
    hdf5::guard_for_result(address.dataset.empty() && dataset == "/data" ? "" : dataset)(earlier);
  };
  const OutputTarget target(file, {arguments.force, !arguments.no_sync}, guard);
  const RunFolder lock(target.path());
  const Index shares = merge_shares(target).shares;
  if (!arguments.quiet) say(text("Joined {} as {}.", counted(shares, "part"), file.string()));
}

}  // namespace refocal::app
