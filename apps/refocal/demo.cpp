#include <fstream>

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "apps/refocal/doppler_scene.hpp"
#include "apps/refocal/hologram_scene.hpp"
#include "apps/refocal/immersion_scene.hpp"
#include "apps/refocal/point_scenes.hpp"
#include "apps/refocal/request.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "io/checkpoint/run_folder.hpp"
#include "io/formats/hdf5/output/result_file.hpp"
#include "io/seal.hpp"
#include "pipeline/pipeline_file.hpp"

namespace refocal::app {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHologramPipeline =
#include "hologram_pipeline.inc"
    ;
constexpr std::string_view kUltrasoundPipeline =
#include "ultrasound_pipeline.inc"
    ;
constexpr std::string_view kImmersionPipeline =
#include "immersion_pipeline.inc"
    ;
constexpr std::string_view kDopplerPipeline =
#include "doppler_pipeline.inc"
    ;
constexpr std::string_view kTomographyPipeline =
#include "tomography_pipeline.inc"
    ;
constexpr std::string_view kRadarPipeline =
#include "radar_pipeline.inc"
    ;

struct Scene {
  std::string name;
  std::string_view pipeline;
  /// Writes the scan, and returns its axes.
  std::vector<Axis> (*simulate)(const Address& scan);
  /// What the picture shows.
  std::string caption;
  View before;
  View after;
  /// Each scene has names of its own, so that they can share a folder.
  std::string scan_file = name + "-scan.h5";
  std::string result_file = name + "-focused.h5";
  std::string picture_file = name + "-before-after.png";
};

std::vector<Axis> write_holograms(const Address& address) {
  hdf5::ResultFile file(address, {hologram_spec()}, {.force = true, .sync = false});
  simulate_holograms(file.sink());
  file.commit();
  return hologram_axes();
}

template <PointScan (*kSimulate)()>
std::vector<Axis> write_points(const Address& address) {
  const PointScan scan = kSimulate();
  poll_interrupt();
  hdf5::ResultFile file(address, {scan.spec, scan.axes, scan.geometry}, {.force = true, .sync = false});
  CallingThread executor;
  file.sink().write({scan.samples.data(), whole(scan.spec.shape)}, executor);
  file.commit();
  return scan.axes;
}

std::vector<Scene> scenes() {
  const View time_down{.axes = {-1, -2}};
  return {{.name = "hologram",
           .pipeline = kHologramPipeline,
           .simulate = write_holograms,
           .caption = "One frame, before and after",
           .scan_file = "holograms.h5",
           .result_file = "focused.h5",
           .picture_file = "before-after.png"},
          {.name = "ultrasound",
           .pipeline = kUltrasoundPipeline,
           .simulate = write_points<simulate_ultrasound>,
           .caption = "The traces, and the image",
           // The echo of the surface would leave the hyperbolas faint.
           .before = {.axes = time_down.axes, .shading = {.percentile = 1}}},
          {.name = "immersion",
           .pipeline = kImmersionPipeline,
           .simulate = write_points<simulate_immersion>,
           .caption = "One source's traces, and the image",
           .before = time_down},
          {.name = "doppler",
           .pipeline = kDopplerPipeline,
           .simulate = write_points<simulate_doppler>,
           .caption = "One plane wave's traces, and the velocity towards the probe",
           .before = time_down,
           .after = {.shading = {.unit = "m/s"}}},
          {.name = "tomography",
           .pipeline = kTomographyPipeline,
           .simulate = write_points<simulate_tomography>,
           .caption = "One source's traces, and the volume from above",
           .before = time_down,
           .after = {.axes = {0, 1}, .projection = Projection::max}},
          {.name = "radar",
           .pipeline = kRadarPipeline,
           .simulate = write_points<simulate_radar>,
           .caption = "The phase history, and the image",
           .after = {.decibels = 35}}};
}

Scene find_scene(const std::string& name) {
  std::vector<std::string> names;
  for (const Scene& scene : scenes()) {
    if (scene.name == name) return scene;
    names.push_back(scene.name);
  }
  throw InputError(text("--scene must be one of {}, not {}", join(names), name));
}

void write_pipeline(const fs::path& path, std::string_view pipeline) {
  PendingFile file(path, {}, [](const fs::path&) {});
  if (!(std::ofstream(file.path()) << pipeline << std::flush)) throw RunError("cannot write " + path.string());
  file.commit();
}

Picture picture_of(const Address& address, View view, const std::vector<Axis>& axes) {
  // An edited pipeline may leave fewer axes than the scene's view names.
  if (axes.size() < view.axes.size()) view.axes.clear();
  return render(*open_input(address).source, view, poll_interrupt, axes);
}

/// The demo replaces only what an earlier demo left, unchanged.
void refuse_users_files(const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    if (!exists(symlink_status(file)) || is_sealed(file)) continue;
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

}  // namespace

void demo(const DemoArguments& arguments) {
  const Scene scene = find_scene(arguments.scene);
  const fs::path folder = arguments.folder;
  const fs::path pipeline = folder / (scene.name + ".toml");
  // A wrong flag is refused before anything is written.
  make_pipeline(exists(pipeline) ? read_document(pipeline) : parse_document(scene.pipeline, {}), arguments.overrides);
  if (std::error_code failure; !create_directories(folder, failure) && failure) {
    throw InputError(text("cannot make the folder {}: {}", folder.string(), failure.message()));
  }
  const Address scan{folder / scene.scan_file, "/data"};
  const Address focused{folder / scene.result_file, "/data"};
  const fs::path picture = folder / scene.picture_file;
  refuse_users_files({scan.file, focused.file, folder_beside(focused.file, "unfinished"), picture});

  platform::catch_interrupts();
  PngFile png(picture, {.force = true});
  // One that is there already stays, so that users can edit it and run the demo again.
  if (!exists(pipeline)) write_pipeline(pipeline, scene.pipeline);
  const std::vector<Axis> scan_axes = scene.simulate(scan);
  seal(scan.file);
  say(text("Simulated {}, {}. Running {} on it.", scan.describe(), open_input(scan).source->spec().describe(),
           pipeline.string()));

  RunArguments job{{pipeline.string(), {scan.describe()}, arguments.overrides}, focused.describe()};
  job.force = true;
  run_to_sealed_result(job, focused.file);
  png.commit(side_by_side(picture_of(scan, scene.before, scan_axes),
                          picture_of(focused, scene.after, open_input(focused).axes)));
  seal(picture);
  say(text("{}: {}", scene.caption, picture.string()));
}

}  // namespace refocal::app
