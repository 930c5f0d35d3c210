#include <CLI/CLI.hpp>

#include <cmath>

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "apps/refocal/usage_commands.hpp"
#include "apps/refocal/wire.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "pipeline/engine_options.hpp"
#include "pipeline/stage.hpp"

namespace refocal::app {
namespace {

enum ExitStatus : std::uint8_t { kDone = 0, kFailed = 1, kWrongInput = 2, kInterrupted = 130 };

constexpr const char* kDataset = "FILE[:/dataset], which may end in a selection such as [0:100, :, 64:192]";
constexpr const char* kResultEndings = ".mat, .tif, .zarr or .npy";
/// The group that --help leaves out: what only librefocal calls.
constexpr const char* kHidden = "";

/// CLI11's own ranges let NaN through.
CLI::Validator at_least(double least) {
  return {[least](const std::string& typed) {
            double number = 0;
            const bool valid = CLI::detail::lexical_cast(typed, number) && std::isfinite(number) && number >= least;
            return valid ? std::string() : text("must be a number of at least {}, not {}", least, typed);
          },
          ""};
}

/// As CLI11 shows the choices that it checks itself. Completion offers them.
std::string one_of(const std::vector<std::string>& words) { return text("{{{}}}", join(words, ",")); }

void add_overrides(CLI::App& command, Overrides& overrides) {
  for (const Option& option : engine_options()) {
    command.add_option(flag_for(option.name), overrides.engine[option.name], option.help)
        ->type_name(option.words.empty() ? "VALUE" : one_of(option.words))
        ->take_last()
        ->group("Engine (these win over the pipeline's [engine])");
  }
  command.add_option("--set", overrides.assignments, "Change a key, as in stage.1.distance=0.02; stages count from 0")
      ->type_name("KEY=VALUE")
      ->expected(1)
      ->allow_extra_args(false)
      ->take_all();
}

void add_raw_flags(CLI::App& command, RawFlags& raw) {
  auto* const layout =
      command.add_option("--raw", raw.layout, "Read bare numbers, as in uint16:-1,512; the file's size gives the -1")
          ->type_name("TYPE:SHAPE");
  command.add_option("--offset", raw.offset, "What comes before them")->type_name("BYTES")->needs(layout);
}

void add_plan_arguments(CLI::App& command, PlanArguments& arguments) {
  command.add_option("PIPELINE", arguments.pipeline, "A pipeline file, or a result whose pipeline is to be run again")
      ->required()
      ->type_name("");
  add_raw_flags(command, arguments.raw);
  command.add_flag("--json", arguments.json, "Print one JSON object on stdout");
  add_overrides(command, arguments.overrides);
}

void add_one_input(CLI::App& command, PlanArguments& arguments) {
  command.add_option("INPUT", arguments.inputs, kDataset)
      ->required()
      ->expected(1)
      ->allow_extra_args(false)
      ->type_name("");
}

/// Adds a command, and returns it with the arguments that it will call `action` with.
template <class Arguments, class Action>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, const char* name, const char* help, Action action) {
  const auto arguments = std::make_shared<Arguments>();
  return {*app.add_subcommand(name, help)->callback([=] { action(*arguments); }), *arguments};
}

Share read_shard(const std::string& typed) {
  const std::vector<std::string_view> words = split(typed, '/');
  const Share shard{parse_integer(words.front()).value_or(-1), parse_integer(words.back()).value_or(0)};
  if (words.size() != 2 || shard.number < 0 || shard.number >= shard.count)
    throw InputError(text("--shard takes I/N with I from 0 to N - 1, such as 0/16, not {}", typed));
  return shard;
}

void add_run(CLI::App& app) {
  // CLI11 would give every word to a list, and none to what follows it.
  const auto take_output_and_run = [](RunArguments given) {
    if (given.inputs.size() < 2) throw InputError("OUTPUT is required; see refocal run --help");
    given.output = given.inputs.back();
    given.inputs.pop_back();
    run(given);
  };
  auto [command, arguments] =
      add_command<RunArguments>(app, "run", "Process a dataset, or several", take_output_and_run);
  add_plan_arguments(command, arguments);
  command
      .add_option(
          "FILES", arguments.inputs,
          text("INPUT OUTPUT, or several inputs and a folder. An input is {}. An output is HDF5, unless it ends in {}",
               kDataset, kResultEndings))
      ->required()
      ->type_name("");
  const auto choose_codec = [&form = arguments.form](const std::string& word) {
    form.codec = word == "gzip" ? Codec::gzip : Codec::zstd;
  };
  command
      .add_option_function<std::string>("--compress", choose_codec,
                                        "Store the result in compressed chunks, where its format has them")
      ->check(CLI::IsMember({"gzip", "zstd"}));
  command
      .add_option("--parts", arguments.form.parts, "Write HDF5 as this many files at once, behind one virtual dataset")
      ->check(CLI::Range(Index{1}, kMaxParts));
  const auto choose_shard = [&shard = arguments.shard](const std::string& typed) { shard = read_shard(typed); };
  command
      .add_option_function<std::string>("--shard", choose_shard,
                                        "Do only this share, counted from 0, for merge to join")
      ->type_name("I/N");
  command.add_flag("--no-mpi", arguments.no_mpi, "Run alone, although mpirun has started this process");
  command.add_flag("--force", arguments.force, "Replace an output that Refocal wrote earlier");
  command.add_flag("--resume", arguments.resume, "Go on with an unfinished run to this output, if there is one");
  command.add_option("--checkpoint", arguments.checkpoint, "How often to save what --resume needs")
      ->type_name("SECONDS")
      ->check(at_least(0))
      ->capture_default_str();
  command.add_flag("--no-attributes", arguments.no_attributes, "Neither copy nor record the input's attributes");
  command.add_flag("--no-sync", arguments.no_sync, "Do not wait until the output is on the disk");
  command.add_option("--preview", arguments.preview, "Also picture the result's middle slice")->type_name("PNG");
  command.add_option("--trace", arguments.trace, "Also write a timeline for Perfetto")->type_name("JSON");
  command.add_flag("--quiet", arguments.quiet, "Print only warnings and errors");
  command.add_flag("--progress-lines", arguments.progress_lines)->group(kHidden);
}

void add_merge(CLI::App& app) {
  auto [command, arguments] =
      add_command<MergeArguments>(app, "merge", "Join the parts that run --shard has written", merge);
  command.add_option("OUTPUT", arguments.output, "As the shards named it")->required()->type_name("");
  command.add_flag("--force", arguments.force, "Replace an output that Refocal wrote earlier");
  command.add_flag("--no-sync", arguments.no_sync, "Do not wait until the output is on the disk");
  command.add_flag("--quiet", arguments.quiet, "Print only errors");
}

void add_plan(CLI::App& app) {
  auto [command, arguments] = add_command<PlanArguments>(
      app, "plan", "Check everything; show passes, chunks, memory and the result's shape", plan);
  add_plan_arguments(command, arguments);
  add_one_input(command, arguments);
}

void add_tune(CLI::App& app) {
  auto [command, arguments] =
      add_command<TuneArguments>(app, "tune", "Measure streams, chunk size and threads on a sample of the input", tune);
  add_plan_arguments(command, arguments);
  add_one_input(command, arguments);
  command.add_flag("--write", arguments.write, "Save the best in the pipeline's [engine]");
  command.add_option("--seconds", arguments.seconds, "About how long to measure")
      ->check(at_least(0.1))
      ->capture_default_str();
}

void add_info(CLI::App& app) {
  auto [command, arguments] = add_command<InfoArguments>(app, "info", "List a file's datasets", info);
  command.add_option("INPUT", arguments.input, kDataset)->required()->type_name("");
  auto* const stats =
      command.add_flag("--stats", arguments.stats, "Add each one's extremes, mean and count of NaN and Inf");
  command.add_flag("--pipeline", arguments.pipeline, "Print instead the pipeline that made a result")->excludes(stats);
  command.add_option("--device", arguments.overrides.engine["device"], "For --stats")->type_name("VALUE");
  add_raw_flags(command, arguments.raw);
}

ScaleLimits read_limits(const std::string& typed) {
  const std::vector<std::string_view> words = split(typed, ',');
  const auto read = [](std::string_view word, double& number) {
    return CLI::detail::lexical_cast(std::string(word), number) && std::isfinite(number);
  };
  ScaleLimits limits;
  if (words.size() != 2 || !read(words[0], limits.low) || !read(words[1], limits.high) || limits.low >= limits.high)
    throw InputError(text("--limits takes two numbers with the lower first, such as -1,1, not {}", typed));
  return limits;
}

void add_shading(CLI::App& command, Shading& shading, CLI::Option* decibels) {
  const auto choose_scale = [&shading](const std::string& word) {
    shading.scale = word == "signed" ? Scale::diverging : word == "cyclic" ? Scale::cyclic : Scale::grey;
  };
  command.add_option_function<std::string>("--scale", choose_scale, "The colours; default: those that suit the values")
      ->check(CLI::IsMember({"grey", "signed", "cyclic"}))
      ->excludes(decibels);
  const auto choose_limits = [&shading](const std::string& typed) { shading.limits = read_limits(typed); };
  auto* const limits =
      command.add_option_function<std::string>("--limits", choose_limits, "The values at the ends of the scale")
          ->type_name("LOW,HIGH")
          ->excludes(decibels);
  command.add_option("--percentile", shading.percentile, "Let this percentage of the pixels lie beyond each end")
      ->check(at_least(0))
      ->check(CLI::Range(0.0, 49.0))
      ->excludes(limits, decibels);
  command.add_option("--unit", shading.unit, "The values' unit; default: the file's")->type_name("UNIT");
}

void add_preview(CLI::App& app) {
  auto [command, arguments] = add_command<PreviewArguments>(app, "preview", "Picture a slice or a projection", preview);
  View& view = arguments.view;
  command.add_option("INPUT", arguments.input, kDataset)->required()->type_name("");
  command.add_option("PNG", arguments.picture, "The picture to write")->required()->type_name("");
  command
      .add_option("--axes", view.axes,
                  "The axes that run down and across, as in 0,2; default: the last two, with z down")
      ->delimiter(',')
      ->allow_extra_args(false);
  auto* const index =
      command.add_option("--index", view.index, "The slice's index along each other axis; default: the middle")
          ->delimiter(',')
          ->allow_extra_args(false);
  const auto project = [&view](const std::string& word) {
    view.projection = word == "max" ? Projection::max : Projection::mean;
  };
  command.add_option_function<std::string>("--project", project, "Join the other axes instead of slicing them")
      ->check(CLI::IsMember({"max", "mean"}))
      ->excludes(index);
  auto* const decibels =
      command.add_option("--db", view.decibels, "Show this many decibels below the peak")->check(at_least(0.1));
  command.add_flag("--phase", view.phase, "Show the phase, from -pi to pi")->excludes(decibels);
  add_shading(command, view.shading, decibels);
  command.add_option("--size", view.longest_side, "The most pixels along either side, without the margin")
      ->check(CLI::Range(1, 8192))
      ->capture_default_str();
  auto* const plain =
      command.add_flag("--plain", view.plain, "Draw bare pixels, without coordinates, labels and colour bar");
  command.add_flag("--labels", view.labels, "Draw labels and a colour bar, also for an array without coordinates")
      ->excludes(plain);
  command.add_flag("--exact", view.exact, "Read every sample, also of a huge array");
  command.add_flag("--force", arguments.force, "Replace an existing picture");
  add_raw_flags(command, arguments.raw);
}

void add_compare(CLI::App& app, ExitStatus& status) {
  auto [command, arguments] = add_command<CompareArguments>(
      app, "compare", "Give A's relative L2 error and largest error against B",
      [&status](const CompareArguments& given) { status = compare(given) ? kDone : kFailed; });
  command.add_option("A", arguments.result, kDataset)->required()->type_name("");
  command.add_option("B", arguments.reference, kDataset)->required()->type_name("");
  command.add_option("--tolerance", arguments.tolerance, "Exit with status 1 if the relative error is larger")
      ->check(at_least(0));
}

void add_stages(CLI::App& app) {
  auto [command, type] =
      add_command<std::string>(app, "stages", "Show each stage's options, with an example", describe_stages);
  command.add_option("TYPE", type, "Show only this one")->type_name(one_of(stage_type_names()));
}

void add_demo(CLI::App& app) {
  auto [command, arguments] =
      add_command<DemoArguments>(app, "demo", "Simulate a scan, focus it, and picture it before and after", demo);
  command.add_option("FOLDER", arguments.folder, "Where its files go; default: demo")->type_name("");
  command.add_option("--scene", arguments.scene, "Which job of the gallery to run; default: hologram")
      ->type_name("NAME");
  command.add_flag("--list", arguments.list, "List the scenes, and write nothing");
  add_overrides(command, arguments.overrides);
}

void add_doctor(CLI::App& app, ExitStatus& status) {
  app.add_subcommand("doctor", "Test this installation, print a report to send, and say what to do about each fault")
      ->callback([&status] { status = doctor() ? kDone : kFailed; });
}

void add_serve(CLI::App& app) {
  auto [command, names] = add_command<std::vector<std::string>>(app, "serve", "", serve);
  command.group(kHidden)->add_option("NAMES", names)->required();
}

ExitStatus execute(int count, char** words) {
  ExitStatus status = kDone;
  CLI::App app("Streams large batches of signals and images through convolution and focusing.", "refocal");
  app.set_version_flag("--version", "refocal " REFOCAL_VERSION);
  app.require_subcommand(0, 1);
  add_run(app);
  add_merge(app);
  add_plan(app);
  add_tune(app);
  add_info(app);
  add_preview(app);
  add_compare(app, status);
  add_stages(app);
  add_doctor(app, status);
  add_demo(app);
  add_usage_commands(app);
  add_serve(app);
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kDone;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    throw InputError(
        text("{}; see refocal {}--help", error.what(), chosen.empty() ? "" : chosen.front()->get_name() + " "));
  }
  if (app.get_subcommands().empty()) throw InputError("name a command, such as run or demo; see refocal --help");
  return status;
}

}  // namespace
}  // namespace refocal::app

int main(int count, char** words) {
  using namespace refocal;
  using namespace refocal::app;
  try {
    return execute(count, words);
  } catch (const CompilerError& error) {
    tell_lines(error.what());
    return kWrongInput;
  } catch (const InputError& error) {
    tell(error.what());
    return kWrongInput;
  } catch (const Interrupted& error) {
    tell(error.what());
    return kInterrupted;
  } catch (const std::bad_alloc&) {
    tell("out of host memory");
    return kFailed;
  } catch (const std::exception& error) {
    tell(error.what());
    return kFailed;
  }
}
