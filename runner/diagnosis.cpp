#include "runner/diagnosis.hpp"

#include <cmath>

#include "engine/backends/cuda/compiler.hpp"
#include "engine/backends/cuda/libraries.hpp"
#include "engine/backends/cuda/probe.hpp"
#include "engine/backends/cuda/set_up_error.hpp"
#include "engine/backends/cuda/survey.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/engine.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/pipeline_file.hpp"
#include "runner/installation.hpp"

namespace refocal {
namespace {

/// Doubles the input and moves it along by one sample, and then focuses there and back.
constexpr std::string_view kSelfTest = R"(
engine = { chunk = "16KiB" }
stage = [
  { type = "convolve", kernel = [0, 0, 2], boundary = "circular" },
  { type = "focus", method = "angular-spectrum", wavelength = 5e-7, spacing = 4e-6, distance = 0.01, pad = "none" },
  { type = "focus", method = "angular-spectrum", wavelength = 5e-7, spacing = 4e-6, distance = -0.01, pad = "none" },
  { type = "map", expr = "real(x) / 2" },
])";

double largest_error(Engine& engine) {
  constexpr Index kWidth = 48;
  const ArraySpec spec{{12, 40, kWidth}, {Scalar::float32}};
  std::vector<float> input(spec.elements());
  std::vector<float> result(input.size());
  for (Index i = 0; i < spec.elements(); ++i) input[i] = std::sin(static_cast<float>(i * i));
  const Pipeline pipeline(parse_document(kSelfTest, {}));
  NoArrays no_arrays;
  MemorySource source(spec, input.data());
  MemorySink sink(spec, result.data());
  engine.prepare(pipeline.lower(spec, no_arrays).graph, pipeline.settings()).run(source, sink);
  double largest = 0;
  for (Index i = 0; i < spec.elements(); ++i) {
    const double error = std::abs(result[i] - input[i % kWidth == 0 ? i + kWidth - 1 : i - 1]);
    if (std::isnan(error) || error > largest) largest = error;
  }
  return largest;
}

Check unmet(const std::string& subject, const cuda::SetUpError& error) {
  return {subject, error.cause(), error.remedy()};
}

Check self_test(const std::string& name, const DeviceChoice& device) {
  Check check{.subject = "Self-test, " + name};
  try {
    for (const int gpu : device.gpus) cuda::check_build_runs_on(gpu);
    Engine engine({.device = device});
    const double error = largest_error(engine);
    check.wrong = std::isnan(error) || error > 1e-5;
    check.finding = text("{} on {}, with an error of {:.1e}", check.wrong ? "failed" : "passed",
                         engine.device().description(), error);
    if (check.wrong) check.remedy = "Do not trust this device's results, and report this output as a bug.";
  } catch (const cuda::SetUpError& error) {
    return unmet(check.subject, error);
  } catch (const std::runtime_error& error) {
    check.finding = error.what();
    check.remedy = "Close what else uses the device. If that does not help, report this output as a bug.";
  }
  return check;
}

void check_device(const std::string& name, const DeviceChoice& device, std::vector<Check>& checks) {
  checks.push_back(self_test(name, device));
  if (checks.back().remedy.empty()) checks.push_back(check_stages(name, device));
}

Check check_build(const cuda::Versions& versions) {
  if (kBuiltWithCuda)
    return {"Refocal", text("{}, built with CUDA {}", REFOCAL_VERSION, cuda::format_version(versions.toolkit))};
  return {"Refocal", REFOCAL_VERSION ", built without CUDA",
          "To use a GPU, install the CUDA toolkit, 12 or later, and build again from clean."};
}

void check_gpu(int ordinal, std::vector<Check>& checks) {
  const cuda::Gpu gpu = cuda::describe_gpu(ordinal);
  const std::string id = text("cuda:{}", ordinal);
  const auto shown = [](const std::array<int, 3>& size) { return format_shape({size.begin(), size.end()}); };
  checks.push_back({id, text("{}, compute capability {}, {}, {} multiprocessors", gpu.name,
                             cuda::format_capability(gpu.capability), format_bytes(gpu.memory), gpu.multiprocessors)});
  checks.push_back(
      {"Limits, " + id, text("blocks of {} threads ({}) with {} shared, in grids of {}", gpu.threads_per_block,
                             shown(gpu.block_size), format_bytes(gpu.shared_memory_per_block), shown(gpu.grid_size))});
  check_device(id, {Backend::cuda, {ordinal}}, checks);
}

Check check_cufft() {
  try {
    return {"cuFFT", cuda::cufft_library().file.string()};
  } catch (const cuda::SetUpError& error) {
    return {"cuFFT", error.cause(), "Without it, jobs run on the CPU. " + error.remedy()};
  }
}

void check_driver_and_gpus(std::vector<Check>& checks) {
  try {
    const int count = cuda::count_gpus();
    checks.push_back({"Driver", text("serves up to CUDA {}", cuda::format_version(cuda::versions().driver))});
    for (int ordinal = 0; ordinal < count; ++ordinal) check_gpu(ordinal, checks);
    checks.push_back(check_cufft());
  } catch (const cuda::SetUpError& error) {
    checks.push_back({"Driver", error.cause() + ", so jobs run on the CPU", error.remedy()});
  } catch (const RunError& error) {
    checks.push_back({"Driver", error.what(), "See whether nvidia-smi works, and install the driver again if not."});
  }
}

Check check_compiler() {
  const std::string use = "The cuda stage needs it, and large jobs on a GPU are faster with it. ";
  try {
    cuda::compile({.name = "doctor.cu", .text = "__global__ void idle() {}", .entry = "idle"}, cuda::kCommonCapability);
    return {"NVRTC", cuda::nvrtc_library().file.string() + ", which compiles"};
  } catch (const cuda::SetUpError& error) {
    return {"NVRTC", error.cause(), use + error.remedy()};
  } catch (const std::runtime_error& error) {
    return {"NVRTC", error.what(), use + "Install it again, with its library nvrtc-builtins beside it."};
  }
}

}  // namespace

std::vector<Check> diagnose() {
  const cuda::Versions versions = cuda::versions();
  std::vector<Check> checks{check_build(versions), describe_system()};
  if (kBuiltWithCuda) {
    check_driver_and_gpus(checks);
    checks.push_back(check_compiler());
  }
  check_device("cpu", {Backend::cpu}, checks);
  return checks;
}

}  // namespace refocal
