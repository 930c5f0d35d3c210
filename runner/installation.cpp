#include "runner/installation.hpp"

#include <array>
#include <cmath>
#include <fstream>

#include "engine/backends/cpu/fft.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/engine.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/paths.hpp"
#include "engine/platform/platform.hpp"
#include "engine/platform/process.hpp"
#include "engine/platform/system_name.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/pipeline_file.hpp"
#include "runner/readings.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

struct TrialJob {
  std::string_view name;
  /// They give real numbers.
  std::string_view stages;
  double tolerance = 1e-4;
  /// Whether a GPU is to compile kernels for it, as it does for a large job.
  bool is_fused = false;
};

constexpr std::array kTrialJobs{
    TrialJob{"direct convolution", R"({ type = "convolve", kernel = [[1, 2, 3], [4, 5, 6]], method = "direct" })"},
    TrialJob{"convolution by FFT", R"({ type = "convolve", kernel = { gaussian = 3 }, method = "fft" })"},
    TrialJob{"fft", R"x({ type = "fft", axes = [-2, -1] }, { type = "map", expr = "real(x)" })x"},
    TrialJob{
        "double precision",
        R"x({ type = "cast", to = "float64" }, { type = "fft", axes = [-1] }, { type = "map", expr = "imag(x)" })x"},
    TrialJob{"bandpass", R"({ type = "bandpass", sample_rate = 25e6, band = [2e6, 8e6] })"},
    TrialJob{"resample", R"({ type = "resample", factor = [2, 3] })"},
    TrialJob{"median", R"({ type = "median", size = 3 })"}, TrialJob{"demean", R"({ type = "demean", axes = [0] })"},
    TrialJob{"deconvolve", R"({ type = "deconvolve", psf = [[1, 2, 1], [2, 4, 2], [1, 2, 1]], iterations = 3 })"},
    TrialJob{.name = "generated kernels",
             .stages = R"x({ type = "map", expr = "sqrt(x)" }, { type = "fft", axes = [-2, -1] },
                           { type = "map", expr = "imag(x)" })x",
             .is_fused = true},
    // A GPU may sum in half precision.
    TrialJob{"backproject",
             R"x({ type = "select", index = "[:, :2]" },
                 { type = "focus", method = "backproject", sample_rate = 2e6, speed = 1500, f_number = 0, )x"
             R"x(rx = [[-1e-3, 0, 0], [1e-3, 0, 0]], tx_direction = [0, 0, 1], )x"
             R"x(x = { from = -2e-3, to = 2e-3, count = 21 }, z = { from = 5e-3, to = 9e-3, count = 21 } },
                 { type = "map", expr = "abs(x)" })x",
             2e-2}};

std::vector<float> run_trial(Engine& engine, const TrialJob& job, std::string_view chunk) {
  const ArraySpec spec{{6, 72, 100}, {Scalar::float32}};
  std::vector<float> input(spec.elements());
  for (Index i = 0; i < spec.elements(); ++i) input[i] = 1.5F + std::sin(static_cast<float>(i * i % 10007));
  const std::string source = "engine = { chunk = '" + std::string(chunk) + "' }\nstage = [" + std::string(job.stages) +
                             ", { type = 'cast', to = 'float32' }]";
  const Pipeline pipeline(parse_document(source, {}));
  NoArrays no_arrays;
  const Lowering lowering = pipeline.lower(spec, no_arrays);
  const ArraySpec& result_spec = lowering.result().spec;
  std::vector<float> result(result_spec.elements());
  MemorySource from(spec, input.data());
  MemorySink to(result_spec, result.data());
  Readings readings(lowering);
  Monitor silent;
  EngineSettings settings = pipeline.settings();
  if (job.is_fused) settings.min_fused_elements = 1;
  engine.prepare(lowering.graph, settings).run(lowering.sources(from), readings.sinks({&to}), silent);
  return result;
}

double relative_difference(const std::vector<float>& result, const std::vector<float>& reference) {
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    difference += std::pow(result.at(i) - reference[i], 2);
    size += std::pow(reference[i], 2);
  }
  return std::sqrt(difference / size);
}

class TrialFolder final : public Interface {
 public:
  TrialFolder() : top_(platform::create_private_folder(fs::temp_directory_path(), platform::kTemporaryPrefix)) {}

  ~TrialFolder() override { platform::remove_tree(top_); }

  [[nodiscard]] std::string file(std::u8string_view name) const { return (top_ / name).string(); }

 private:
  fs::path top_;
};

void write_trial_file(const fs::path& path, const std::string& bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes).flush()) throw RunError(text("cannot write {}", path.string()));
}

/// A .npy file of 16 x 16 bytes with every value, which include those that a file in text mode would change.
std::string every_byte_as_npy() {
  constexpr char kHeaderBytes = 118;
  std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (16, 16), }";
  header.resize(kHeaderBytes - 1, ' ');
  std::string bytes = std::string("\x93NUMPY") + '\1' + '\0' + kHeaderBytes + '\0' + header + '\n';
  for (int value = 0; value < 256; ++value) bytes += static_cast<char>(value);
  return bytes;
}

void run_to_the_end(const fs::path& command, const std::vector<std::string>& arguments) {
  const auto child = platform::start(command, arguments, [] {});
  std::array<std::byte, kKiB> output{};
  while (child->read(output) == output.size()) continue;
  const auto [status, errors] = child->wait();
  if (status != 0)
    throw RunError(text("refocal {} ended with status {}. {}", arguments.front(), status, printable(trimmed(errors))));
}

}  // namespace

Check check_stages(const std::string& name, const DeviceChoice& device) {
  Check check{.subject = "Stages, " + name};
  std::vector<std::string> faults;
  try {
    Engine cpu({.device = {Backend::cpu}});
    Engine engine({.device = device});
    for (const TrialJob& job : kTrialJobs) {
      try {
        const double difference = relative_difference(run_trial(engine, job, "64KiB"), run_trial(cpu, job, "16MiB"));
        if (difference <= job.tolerance) continue;
        faults.push_back(text("{} is off by {:.1e}", job.name, difference));
        check.wrong = true;
      } catch (const std::exception& error) {
        faults.push_back(text("{}: {}", job.name, error.what()));
      }
    }
  } catch (const std::exception& error) {
    faults.emplace_back(error.what());
  }
  if (faults.empty())
    return {check.subject, text("passed: {} jobs in small chunks give what the CPU does in one", kTrialJobs.size())};
  check.finding = "failed: " + join(faults, "; ");
  check.remedy = "Do not rely on those stages on this device, and report this output as a bug.";
  return check;
}

Check describe_system() {
  return {"System", text("{}; vectors of {} bits; {} of memory free", platform::system_name(),
                         8 * cpu::widest_fft_vectors(), format_bytes(platform::available_memory()))};
}

Check check_files(const fs::path& command) {
  try {
    const TrialFolder folder;
    const std::string pipeline = folder.file(u8"流程 1.toml");
    const std::string input = folder.file(u8"输入 1.npy");
    const std::string output = folder.file(u8"结果 1.h5");
    write_trial_file(pipeline, "engine = { device = 'cpu' }\nstage = [{ type = 'cast', to = 'float32' }]\n");
    write_trial_file(input, every_byte_as_npy());
    run_to_the_end(command, {"run", pipeline, input, output});
    run_to_the_end(command, {"compare", output, input, "--tolerance", "0"});
    return {"Files", "passed: the command wrote and read a result, with a space and Chinese in its name"};
  } catch (const std::exception& error) {
    return {"Files", text("failed: {}", error.what()),
            "See that the folder for temporary files can be written. If it can, report this output as a bug."};
  }
}

}  // namespace refocal
