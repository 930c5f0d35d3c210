#include "apps/refocal/live_scene.hpp"

#include <future>

#include "apps/refocal/console.hpp"
#include "apps/refocal/stream.hpp"
#include "engine/core/text.hpp"
#include "io/live/growing_result.hpp"
#include "io/seal.hpp"
#include "simulate/flow_camera.hpp"
#include "simulate/geometry.hpp"

namespace refocal::app {
namespace {

namespace fs = std::filesystem;
using simulate::FlowCamera;

constexpr Index kLiveFrames = 200;
constexpr Index kFramesPerSecond = 20;

ResultOrder recording_order(const fs::path& file) {
  const auto pixels = [](const char* name, Index count) {
    return Axis{name, "m", simulate::evenly(0, static_cast<double>(count - 1) * FlowCamera::kPitch, count)};
  };
  ResultOrder order{.address = {file}};
  OutputArray& frames = order.content.outputs.emplace_back();
  frames.spec.shape = {0, FlowCamera::kRows, FlowCamera::kColumns};
  frames.spec.dtype = {Scalar::uint16};
  frames.axes = {Axis{}, pixels("y", FlowCamera::kRows), pixels("x", FlowCamera::kColumns)};
  return order;
}

void record(GrowingResult& recording, const std::atomic<bool>& should_stop) {
  const FlowCamera camera;
  const auto start = std::chrono::steady_clock::now();
  for (Index frame = 0; frame < kLiveFrames && !should_stop; ++frame) {
    std::this_thread::sleep_until(start + std::chrono::milliseconds(1000 * frame / kFramesPerSecond));
    const std::vector<std::uint16_t> counts = camera.expose(frame);
    recording.count_input(frame + 1, 0);
    recording.append(0, as_bytes(std::span(counts)).data(), 1);
  }
  recording.close();
}

void follow_camera(const fs::path& file, const RunArguments& job) {
  GrowingResult recording(recording_order(file), {.output = {.force = true, .sync = false}});
  recording.create();
  std::atomic<bool> should_stop = false;
  std::future<void> camera = std::async(std::launch::async, [&] { record(recording, should_stop); });
  try {
    run_stream(job);
  } catch (const std::exception&) {
    should_stop = true;
    throw;
  }
  camera.get();
}

}  // namespace

LiveScene::LiveScene(const fs::path& folder)
    : pipeline(folder / "live.toml"),
      recording(folder / "live-camera.h5"),
      result(folder / "live-focused.h5"),
      picture(folder / "live.png") {}

void LiveScene::play(const Overrides& overrides) const {
  // The camera's file says when it has ended. If the camera fails instead, this ends the run.
  constexpr double kIdleSeconds = 10;
  RunArguments job{{pipeline.string(), {recording.string()}, overrides}, result.string()};
  job.preview = picture.string();
  job.stream = {.follow = true, .idle = kIdleSeconds};
  for (const fs::path& file : {result, picture}) fs::remove(file);
  say(text("A simulated camera now writes {} for {} seconds. Open {} to watch its latest frame in focus.",
           recording.string(), kLiveFrames / kFramesPerSecond, picture.string()));
  const auto seal_files = [&] {
    for (const fs::path& file : {recording, result, picture}) {
      if (exists(file) && !is_sealed(file)) seal(file);
    }
  };
  try {
    follow_camera(recording, job);
  } catch (const std::runtime_error&) {
    seal_files();
    throw;
  }
  seal_files();
  say("For a camera of your own, change live.toml as its comments say, and name the file or folder that it fills:");
  say("  refocal run live.toml live-camera.h5 live-again.h5 --follow --preview live-again.png");
}

}  // namespace refocal::app
