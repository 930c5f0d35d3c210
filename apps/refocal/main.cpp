#include <CLI/CLI.hpp>

#include <cmath>

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "apps/refocal/help_page.hpp"
#include "apps/refocal/usage_commands.hpp"
#include "apps/refocal/wire.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "pipeline/engine_options.hpp"
#include "pipeline/stage.hpp"

namespace refocal::app {
namespace {

enum ExitStatus : std::uint8_t { kDone = 0, kFailed = 1, kWrongInput = 2, kInterrupted = 130 };

constexpr const char* kDataset =
    "An input is a file, which may be followed by the name of an array in it and by a part of "
    R"(that, as in "scan.h5:/traces[0:100]". A folder, or a pattern such as "frames/*.tif", is read )"
    "as one array";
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
        ->group("Engine settings, which win over those in the pipeline file");
  }
  command
      .add_option("--set", overrides.assignments,
                  "Change an option for this run, as in stage.1.distance=0.02. Stages count from 0")
      ->type_name("KEY=VALUE")
      ->expected(1)
      ->allow_extra_args(false)
      ->take_all();
}

void add_raw_flags(CLI::App& command, RawFlags& raw) {
  auto* const layout = command
                           .add_option("--raw", raw.layout,
                                       "Read a raw binary file of this type and shape, as in uint16:-1,512. The -1 is "
                                       "worked out from the file's size")
                           ->type_name("TYPE:SHAPE");
  command.add_option("--offset", raw.offset, "Skip this many bytes at the start of the raw file")
      ->type_name("BYTES")
      ->needs(layout);
}

void add_plan_arguments(CLI::App& command, PlanArguments& arguments) {
  command
      .add_option("PIPELINE", arguments.pipeline,
                  "A pipeline file, or an earlier result whose pipeline you want to run again")
      ->required()
      ->type_name("");
  add_raw_flags(command, arguments.raw);
  command.add_flag("--json", arguments.json, "Print a report in JSON, for a program to read");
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

void add_stream_flags(CLI::App& command, StreamFlags& stream) {
  constexpr const char* kGroup = "Streams (with --follow, or - as INPUT for raw frames on standard input)";
  command.add_flag("--follow", stream.follow, "Take frames as they are added to an HDF5 file, a raw file or a folder")
      ->group(kGroup);
  command.add_option("--idle", stream.idle, "End when the input has not changed for this long; default: on Ctrl-C")
      ->type_name("SECONDS")
      ->check(at_least(0))
      ->group(kGroup);
  command.add_flag("--drop", stream.drop, "Drop and count the frames that come too fast, instead of waiting")
      ->group(kGroup);
}

void add_run(CLI::App& app) {
  // CLI11 would give every word to a list, and none to what follows it.
  const auto take_output_and_run = [](RunArguments given) {
    if (given.inputs.size() < 2)
      throw InputError(
          "run needs a pipeline, an input and an output, as in refocal run pipeline.toml scan.h5 result.h5");
    given.output = given.inputs.back();
    given.inputs.pop_back();
    run(given);
  };
  auto [command, arguments] = add_command<RunArguments>(
      app, "run", "Process an input with a pipeline, and write the result", take_output_and_run);
  add_plan_arguments(command, arguments);
  command
      .add_option("FILES", arguments.inputs,
                  text("The input and then the output, or several inputs and then a folder. {}. The output is HDF5, "
                       "unless its name ends in {}",
                       kDataset, kResultEndings))
      ->required()
      ->type_name("");
  const auto choose_codec = [&form = arguments.form](const std::string& word) {
    form.codec = word == "gzip" ? Codec::gzip : Codec::zstd;
  };
  command
      .add_option_function<std::string>("--compress", choose_codec, "Compress the result, if its format allows that")
      ->check(CLI::IsMember({"gzip", "zstd"}));
  command
      .add_option("--parts", arguments.form.parts,
                  "Write an HDF5 result as this many files at once, up to 256, which can be faster")
      ->check(CLI::Range(Index{1}, kMaxParts));
  const auto choose_shard = [&shard = arguments.shard](const std::string& typed) { shard = read_shard(typed); };
  command
      .add_option_function<std::string>(
          "--shard", choose_shard, "Do only share I of N, counted from 0. Afterwards, refocal merge joins the shares")
      ->type_name("I/N");
  command.add_flag("--no-mpi", arguments.no_mpi, "Run alone, although mpirun has started this process");
  command.add_flag("--force", arguments.force, "Replace a result that Refocal wrote earlier");
  command.add_flag("--resume", arguments.resume, "Continue an unfinished run to this output, if there is one");
  command
      .add_option("--checkpoint", arguments.checkpoint,
                  "How often to record the progress from which --resume can continue. A stream saves its frames this "
                  "often, by default every 0.2 s")
      ->each(
          [&given = arguments](const std::string& typed) { CLI::detail::lexical_cast(typed, given.stream.checkpoint); })
      ->type_name("SECONDS")
      ->check(at_least(0))
      ->capture_default_str();
  command.add_flag("--no-attributes", arguments.no_attributes, "Leave the input's HDF5 attributes out of the result");
  command.add_flag("--no-sync", arguments.no_sync, "Do not wait until the result is safely on the disk");
  command
      .add_option("--preview", arguments.preview,
                  "Also draw the middle slice of the result in this PNG file, or the latest frame of a stream")
      ->type_name("PNG");
  command.add_option("--trace", arguments.trace, "Also write a timeline of the run, which Perfetto can show")
      ->type_name("JSON");
  command.add_flag("--quiet", arguments.quiet, "Print only warnings and errors");
  command.add_flag("--progress-lines", arguments.progress_lines)->group(kHidden);
  add_stream_flags(command, arguments.stream);
}

void add_merge(CLI::App& app) {
  auto [command, arguments] =
      add_command<MergeArguments>(app, "merge", "Join the parts that runs with --shard have written", merge);
  command.add_option("OUTPUT", arguments.output, "The output, as it was named in those runs")
      ->required()
      ->type_name("");
  command.add_flag("--force", arguments.force, "Replace a result that Refocal wrote earlier");
  command.add_flag("--no-sync", arguments.no_sync, "Do not wait until the result is safely on the disk");
  command.add_flag("--quiet", arguments.quiet, "Print only errors");
}

void add_plan(CLI::App& app) {
  auto [command, arguments] =
      add_command<PlanArguments>(app, "plan", "Check a job and show its size, without running it", plan);
  add_plan_arguments(command, arguments);
  add_one_input(command, arguments);
}

void add_tune(CLI::App& app) {
  auto [command, arguments] =
      add_command<TuneArguments>(app, "tune", "Find the fastest streams, chunk size and threads for a job", tune);
  add_plan_arguments(command, arguments);
  add_one_input(command, arguments);
  command.add_flag("--write", arguments.write, "Save the best settings in the pipeline file");
  command.add_option("--seconds", arguments.seconds, "About how long to measure")
      ->check(at_least(0.1))
      ->capture_default_str();
}

void add_info(CLI::App& app) {
  auto [command, arguments] = add_command<InfoArguments>(app, "info", "List the arrays in a file", info);
  command.add_option("INPUT", arguments.input, kDataset)->required()->type_name("");
  auto* const stats = command.add_flag(
      "--stats", arguments.stats, "Also show each array's smallest, largest and mean value, and count its NaN and Inf");
  command.add_flag("--pipeline", arguments.pipeline, "Print the pipeline that made this result, instead of the list")
      ->excludes(stats);
  command.add_option("--device", arguments.overrides.engine["device"], "Where to compute --stats, such as cpu or cuda")
      ->type_name("VALUE");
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
  command
      .add_option_function<std::string>("--scale", choose_scale,
                                        "The colour scale. By default it is chosen to suit the values")
      ->check(CLI::IsMember({"grey", "signed", "cyclic"}))
      ->excludes(decibels);
  const auto choose_limits = [&shading](const std::string& typed) { shading.limits = read_limits(typed); };
  auto* const limits = command
                           .add_option_function<std::string>(
                               "--limits", choose_limits, "The values at the two ends of the colour scale or the plot")
                           ->type_name("LOW,HIGH")
                           ->excludes(decibels);
  command
      .add_option("--percentile", shading.percentile,
                  "Let this percentage of the pixels, up to 49, lie beyond each end of the scale")
      ->check(at_least(0))
      ->check(CLI::Range(0.0, 49.0))
      ->excludes(limits, decibels);
  command.add_option("--unit", shading.unit, "The unit to write on the colour bar. The default is the one in the file")
      ->type_name("UNIT");
}

void add_preview(CLI::App& app) {
  auto [command, arguments] = add_command<PreviewArguments>(
      app, "preview", "Draw a slice or a projection of an array, or plot a signal, as a PNG picture", preview);
  View& view = arguments.view;
  command.add_option("INPUT", arguments.input, kDataset)->required()->type_name("");
  command.add_option("PNG", arguments.picture, "The picture to write")->required()->type_name("");
  command
      .add_option(
          "--axes", view.axes,
          "The axes that run down and across the picture, as in 0,2. The default is the last two, with z running down")
      ->delimiter(',')
      ->allow_extra_args(false);
  auto* const index =
      command
          .add_option("--index", view.index,
                      "Which slice to draw, as an index along each other axis. The default is the middle")
          ->delimiter(',')
          ->allow_extra_args(false);
  const auto project = [&view](const std::string& word) {
    view.projection = word == "max" ? Projection::max : Projection::mean;
  };
  command
      .add_option_function<std::string>("--project", project,
                                        "Draw the maximum or the mean along the other axes, instead of a slice")
      ->check(CLI::IsMember({"max", "mean"}))
      ->excludes(index);
  auto* const decibels =
      command
          .add_option("--db", view.decibels, "Use a logarithmic scale, which spans this many decibels below the peak")
          ->check(at_least(0.1));
  command.add_flag("--phase", view.phase, "Draw the phase, from -pi to pi")->excludes(decibels);
  add_shading(command, view.shading, decibels);
  command
      .add_option("--size", view.longest_side,
                  "The most pixels along either side, up to 8192. A larger array is binned down")
      ->check(CLI::Range(1, 8192))
      ->capture_default_str();
  auto* const plain = command.add_flag("--plain", view.plain, "Draw only the pixels, without axes or a colour bar");
  command.add_flag("--labels", view.labels, "Draw axes and a colour bar, even if the array has no coordinates")
      ->excludes(plain);
  command.add_flag("--exact", view.exact, "Read every sample, even of a huge array");
  command.add_flag("--force", arguments.force, "Replace an existing picture");
  add_raw_flags(command, arguments.raw);
}

void add_compare(CLI::App& app, ExitStatus& status) {
  auto [command, arguments] = add_command<CompareArguments>(
      app, "compare", "Say how much the array A differs from the array B",
      [&status](const CompareArguments& given) { status = compare(given) ? kDone : kFailed; });
  command.add_option("A", arguments.result, kDataset)->required()->type_name("");
  command.add_option("B", arguments.reference, kDataset)->required()->type_name("");
  command
      .add_option("--tolerance", arguments.tolerance, "Exit with status 1 if the relative error is larger than this")
      ->check(at_least(0));
}

void add_stages(CLI::App& app) {
  auto [command, type] =
      add_command<std::string>(app, "stages", "Show the options of each stage, with an example", describe_stages);
  command.add_option("TYPE", type, "Show only this stage")->type_name(one_of(stage_type_names()));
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
  app.add_subcommand("doctor", "Test this installation, and say what to do about each fault")->callback([&status] {
    status = doctor() ? kDone : kFailed;
  });
}

void add_serve(CLI::App& app) {
  auto [command, names] = add_command<std::vector<std::string>>(app, "serve", "", serve);
  command.group(kHidden)->add_option("NAMES", names)->required();
}

ExitStatus execute(int count, char** words) {
  ExitStatus status = kDone;
  CLI::App app("Filters and focuses large stacks of signals and images, on a GPU or the CPU.", "refocal");
  app.set_version_flag("--version", "refocal " REFOCAL_VERSION);
  app.require_subcommand(0, 1);
  app.allow_windows_style_options(false);  // A path may begin with a slash there too.
  app.formatter(std::make_shared<HelpPage>());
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
    throw InputError(explain_wrong_call(app, error));
  }
  if (app.get_subcommands().empty())
    throw InputError("name a command. To see Refocal at work, try refocal demo; refocal --help lists the others");
  return status;
}

}  // namespace
}  // namespace refocal::app

int main(int count, char** words) {
  using namespace refocal;
  using namespace refocal::app;
  try {
    platform::set_up_program();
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
