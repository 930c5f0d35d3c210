#include <fstream>

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "apps/refocal/hologram_scene.hpp"
#include "apps/refocal/request.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/hdf5/reader.hpp"
#include "io/hdf5/result_file.hpp"
#include "stages/pipeline_file.hpp"

namespace refocal::app {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPipeline =
#include "hologram_pipeline.inc"
    ;

void write_pipeline(const fs::path& path) {
  PendingFile file(path, {}, [](const fs::path&) {});
  if (!(std::ofstream(file.path()) << kPipeline << std::flush)) throw RunError("cannot write " + path.string());
  file.commit();
}

}  // namespace

void demo(const fs::path& folder, const Overrides& overrides) {
  const fs::path pipeline = folder / "hologram.toml";
  // A wrong flag is refused before anything is written.
  make_pipeline(exists(pipeline) ? read_document(pipeline) : parse_document(kPipeline, {}), overrides);
  if (std::error_code failure; !create_directories(folder, failure) && failure) {
    throw InputError(text("cannot make the folder {}: {}", folder.string(), failure.message()));
  }
  const Address scan{folder / "holograms.h5", "/data"};
  const Address focused{folder / "focused.h5", "/data"};
  const fs::path picture = folder / "before-after.png";

  platform::catch_interrupts();
  PngFile png(picture, {.force = true});
  // One that is there already stays, so that users can edit it and run the demo again.
  if (!exists(pipeline)) write_pipeline(pipeline);
  hdf5::ResultFile holograms(scan, hologram_spec(), {.force = true, .sync = false});
  simulate_holograms(holograms.sink());
  holograms.commit();
  say(text("Simulated {}, {}. Running {} on it.", scan.describe(), hologram_spec().describe(), pipeline.string()));

  RunArguments arguments{{pipeline.string(), scan.describe(), overrides}, focused.describe()};
  arguments.force = true;
  run(arguments);
  png.commit(side_by_side(render(*hdf5::open_source(scan), {}, poll_interrupt),
                          render(*hdf5::open_source(focused), {}, poll_interrupt)));
  say(text("One frame, before and after: {}", picture.string()));
}

}  // namespace refocal::app
