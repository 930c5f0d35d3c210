#include <fstream>

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "apps/refocal/live_scene.hpp"
#include "apps/refocal/request.hpp"
#include "apps/refocal/scenes.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "engine/platform/platform.hpp"
#include "io/checkpoint/run_folder.hpp"
#include "io/formats/hdf5/output/result_file.hpp"
#include "io/seal.hpp"
#include "pipeline/pipeline_file.hpp"
#include "preview/lettering.hpp"

namespace refocal::app {
namespace {

namespace fs = std::filesystem;

void list_scenes() {
  std::vector<std::vector<std::string>> rows;
  for (const Scene& scene : scenes()) rows.push_back({scene.name, scene.summary});
  rows.push_back({LiveScene::kName, LiveScene::kSummary});
  say_table(rows);
}

/// Returns the scan's axes.
std::vector<Axis> write_scan(const Address& address, const simulate::Scan& scan) {
  poll_interrupt();
  hdf5::ResultFile file(address, {scan.spec, scan.axes, scan.beside}, {.force = true, .sync = false});
  CallingThread executor;
  file.sink().write({scan.samples.data(), whole(scan.spec.shape)}, executor);
  file.commit();
  seal(address.file);
  return scan.axes;
}

void write_pipeline(const fs::path& path, std::string_view pipeline) {
  PendingFile file(path, {}, [](const fs::path&) {});
  if (!(std::ofstream(file.path()) << pipeline << std::flush)) throw RunError("cannot write " + path.string());
  file.commit();
}

Picture draw_panel(Panel panel, const Address& address, const std::vector<Axis>& axes) {
  constexpr Index kBorder = 12;
  // An edited pipeline may leave fewer axes than the scene's view names.
  if (std::ranges::any_of(panel.view.axes, [&](Index axis) { return std::max(axis + 1, -axis) > std::ssize(axes); }))
    panel.view.axes.clear();
  const Picture image = render(*open_input(address).source, panel.view, poll_interrupt, axes);
  const Picture title = letter(panel.title, 2);
  Picture both = filled(std::max(image.width, title.width), kBorder + title.height + image.height, kWhite);
  paste(title, (both.width - title.width) / 2, kBorder, both);
  paste(image, 0, kBorder + title.height, both);
  return both;
}

/// The command names only the demo's own files, so it needs no quotes in any shell.
void say_how_to_repeat(const Scene& scene, const DemoArguments& arguments) {
  // The result records its pipeline, with what the flags changed in it.
  const auto& engine = arguments.overrides.engine;
  const auto precision = engine.find("precision");
  const bool is_changed = !arguments.overrides.assignments.empty() || (precision != engine.end() && precision->second);
  say(text("To repeat this run, go to the folder {} and type:", arguments.folder));
  say(text("  refocal run {} {} {}-again.h5", is_changed ? scene.result_file : scene.name + ".toml", scene.scan_file,
           scene.name));
  say(text("For data of your own, change {}.toml as its comments say, and name your file in place of {}.", scene.name,
           scene.scan_file));
}

/// The demo replaces only what an earlier demo left, unchanged.
void refuse_users_files(const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    if (!platform::is_taken(file) || is_sealed(file)) continue;
    throw InputError(
        text("{} is not as the demo left it, and the demo replaces nothing of yours; move it, or name another folder",
             file.string()));
  }
}

/// It leaves no unfinished run, which the next demo could not tell from the user's.
void run_to_sealed_result(const RunArguments& job, const fs::path& result) {
  const auto clear = [&] {
    const RunFolder unfinished(result);
    unfinished.clear(unfinished.read());
  };
  try {
    run(job);
  } catch (const Interrupted&) {
    clear();
    throw Interrupted();
  } catch (const RunError&) {
    clear();
    throw;
  }
  seal(result);
}

void prepare_folder(const DemoArguments& arguments, const fs::path& pipeline, const Scene& scene) {
  const fs::path folder = arguments.folder;
  // A wrong flag is refused before anything is written.
  make_pipeline(exists(pipeline) ? read_document(pipeline) : parse_document(scene.pipeline(), {}), arguments.overrides);
  if (std::error_code failure; !create_directories(folder, failure) && failure) {
    throw InputError(text("cannot make the folder {}: {}", folder.string(), failure.message()));
  }
}

void play_live_scene(const DemoArguments& arguments) {
  const LiveScene live(arguments.folder);
  const Scene scene{.name = LiveScene::kName};
  prepare_folder(arguments, live.pipeline, scene);
  refuse_users_files({live.recording, live.result, live.picture});
  platform::catch_interrupts();
  if (!exists(live.pipeline)) write_pipeline(live.pipeline, scene.pipeline());
  live.play(arguments.overrides);
}

}  // namespace

void demo(const DemoArguments& arguments) {
  if (arguments.list) return list_scenes();
  if (arguments.scene == LiveScene::kName) return play_live_scene(arguments);
  const Scene scene = find_scene(arguments.scene);
  const fs::path folder = arguments.folder;
  const fs::path pipeline = folder / (scene.name + ".toml");
  prepare_folder(arguments, pipeline, scene);
  const Address scan{folder / scene.scan_file, "/data"};
  const Address focused{folder / scene.result_file, "/data"};
  const fs::path picture = folder / scene.picture_file;
  refuse_users_files({scan.file, focused.file, folder_beside(focused.file, "unfinished"), picture});

  platform::catch_interrupts();
  PngFile png(picture, {.force = true});
  // One that is there already stays, so that users can edit it and run the demo again.
  if (!exists(pipeline)) write_pipeline(pipeline, scene.pipeline());
  const std::vector<Axis> scan_axes = write_scan(scan, scene.simulate());
  say(text("Simulated {}, {}. Running {} on it.", scan.describe(), open_input(scan).source->spec().describe(),
           pipeline.string()));

  RunArguments job{{pipeline.string(), {scan.describe()}, arguments.overrides}, focused.describe()};
  job.force = true;
  run_to_sealed_result(job, focused.file);
  const Picture after = draw_panel(scene.after, focused, open_input(focused).axes);
  png.commit(scene.before.title.empty() ? after : side_by_side(draw_panel(scene.before, scan, scan_axes), after));
  seal(picture);
  say(text("The picture is {}", picture.string()));
  say_how_to_repeat(scene, arguments);
}

}  // namespace refocal::app
