#include "io/distributed/merge.hpp"

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "engine/core/text.hpp"
#include "io/distributed/shares_folder.hpp"
#include "io/output_formats.hpp"

namespace refocal::app {

void merge(const MergeArguments& arguments) {
  const Address address = parse_output(arguments.output);
  const std::filesystem::path& file = address.file;
  const ShareFormat* const format = output_format_for(file).shares();
  if (format == nullptr) throw InputError(text("there is nothing to merge: shards cannot write {}", file.string()));
  const auto guard = [&](const std::filesystem::path& earlier) {
    format->merge_guard(address, SharesFolder(earlier).result_file())(earlier);
  };
  const OutputTarget target(file, {arguments.force, !arguments.no_sync}, guard, format->target_kind());
  const RunFolder lock(target.path());
  const Index shares = merge_shares(*format, target).shares;
  if (!arguments.quiet) say(text("Joined {} as {}.", counted(shares, "part"), file.string()));
}

}  // namespace refocal::app
