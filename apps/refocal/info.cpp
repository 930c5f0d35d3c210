#include <algorithm>

#include "apps/refocal/console.hpp"
#include "apps/refocal/progress_bar.hpp"
#include "apps/refocal/request.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "io/formats/frames/search.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/raw/raw.hpp"
#include "io/output_formats.hpp"
#include "pipeline/pipeline_file.hpp"
#include "runner/statistics.hpp"

namespace refocal::app {
namespace {

using Row = std::vector<std::string>;

Row describe(const DatasetInfo& found) {
  if (!found.spec) return {found.name, found.remark};
  return {found.name, format_shape(found.spec->shape), found.spec->dtype.name(), format_bytes(found.spec->bytes()),
          found.is_scale ? "the coordinates of an axis" : found.remark};
}

/// The data come before their coordinates. What only serves the format is left out, unless it was named.
Catalogue list_for_reader(const Address& address) {
  Catalogue all = list_arrays(address);
  if (all.size() > 1) std::erase_if(all, hdf5::is_bookkeeping);
  std::ranges::stable_partition(all, [](const DatasetInfo& found) { return !found.is_scale; });
  return all;
}

void say_pipeline(const std::filesystem::path& file) {
  const std::optional<Value> document = recorded_pipeline(file);
  if (!document) throw InputError(text("{} records no pipeline", file.string()));
  say(text("# Made {} from {}", file.string(), read_record(file).value_or(ResultRecord{}).input));
  const std::string lines = format_document(*document);
  for (const std::string_view line : split(trimmed(lines), '\n')) say(line);
}

class Statistician {
 public:
  /// Starting a GPU takes longer than a small file does.
  Statistician(const Overrides& overrides, Index bytes) : settings_(make_pipeline({}, overrides).settings()) {
    if (!settings_.device.backend && bytes < 256 * kMiB) settings_.device.backend = Backend::cpu;
  }

  std::string describe(Source& source) {
    if (!engine_) engine_.emplace(settings_);
    ProgressBar bar(source.spec().bytes(), 0, false);
    const auto [min, max, mean, nans, infinities] = measure(source, *engine_, settings_, bar);
    const bool complex = source.spec().dtype.complex;
    return text("{0}min {1:.9g}, {0}max {2:.9g}, mean {3:.9g}{4}, {5} NaN, {6} Inf", complex ? "abs " : "", min, max,
                mean.real(), complex ? text("{:+.9g}i", mean.imag()) : "", nans, infinities);
  }

 private:
  EngineSettings settings_;
  std::optional<Engine> engine_;
};

}  // namespace

void info(const InfoArguments& arguments) {
  const TypedInput typed = TypedInput::parse(arguments.input, arguments.raw);
  if (arguments.pipeline) return say_pipeline(typed.address.file);
  Catalogue all;
  if (typed.selection.empty()) {
    all = list_for_reader(typed.address);
  } else {
    const Input input = typed.open();
    all = {{.name = dataset_of(input), .spec = input.source->spec(), .remark = typed.selection}};
  }
  if (all.empty()) return say(arguments.input + " holds no dataset");
  Index bytes = 0;
  for (const DatasetInfo& found : all) bytes = std::max(bytes, found.spec ? found.spec->bytes() : 0);
  Statistician statistician(arguments.overrides, bytes);
  if (arguments.stats) platform::catch_interrupts();

  std::vector<Row> rows;
  Index failed = 0;
  for (const DatasetInfo& found : all) {
    rows.push_back(describe(found));
    if (!arguments.stats || !found.spec) continue;
    TypedInput one = typed;
    if (!is_raw_layout(typed.address.dataset) && !names_many_files(typed.address.file))
      one.address.dataset = found.name;
    try {
      rows.push_back({"", statistician.describe(*one.open().source)});
    } catch (const Interrupted&) {
      throw;
    } catch (const std::runtime_error& error) {
      if (all.size() == 1) throw;
      rows.push_back({"", error.what()});
      ++failed;
    }
  }
  say_table(rows);
  if (failed > 0) throw RunError(text("{} could not be read", counted(failed, "dataset")));
}

}  // namespace refocal::app
