#include <nlohmann/json.hpp>

#include <cstdlib>

#include "apps/refocal/console.hpp"
#include "apps/refocal/mpi.hpp"
#include "apps/refocal/runner.hpp"
#include "apps/refocal/stream.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/names.hpp"
#include "io/formats/frames/search.hpp"
#include "io/formats/hdf5/reader.hpp"
#include "io/output_formats.hpp"

namespace refocal::app {
namespace {

namespace fs = std::filesystem;

struct BatchItem {
  std::string written;
  TypedInput input;
  fs::path output;
};

/// scan.tif gives scan.h5, but scan.001 keeps its number.
fs::path output_name(const fs::path& input) {
  const std::string ending = input.extension().string();
  const bool is_number = !ending.empty() && parse_integer(ending.substr(1));
  return (is_number ? input.filename() : input.stem()) += ".h5";
}

std::vector<BatchItem> plan_batch(const RunArguments& arguments) {
  const fs::path folder = arguments.output;
  const fs::file_status found = status(folder);  // Asked once, since another rank may be making it.
  if (names_a_folder_result(folder) || (!is_directory(found) && (exists(found) || folder.has_extension()))) {
    throw InputError(
        text("there are several inputs, but {} is one result. To read them as one stack, give one pattern in double "
             "quotes, which a name with spaces also needs. For a result from each, name a folder, such as results/",
             arguments.output));
  }
  if (arguments.preview || arguments.trace)
    throw InputError("--preview and --trace need one input, and a file as the output");
  std::vector<BatchItem> items;
  std::map<std::string, std::string> claims;
  const auto add = [&](const std::string& written, const TypedInput& input) {
    const fs::path output = folder / output_name(input.address.file);
    if (const auto [claim, is_new] = claims.emplace(platform::comparable_name(output), written); !is_new)
      throw InputError(text("{} and {} would both be written to {}", claim->second, written, output.string()));
    items.push_back({written, input, output});
  };
  std::vector<std::string> warnings;
  for (const std::string& written : arguments.inputs) {
    const TypedInput input = TypedInput::parse(written, arguments.raw);
    if (!names_many_files(input.address.file)) {
      add(written, input);
      continue;
    }
    const FileListing listing = list_files(input.address, warnings);
    for (const std::string& name : listing.names) {
      const fs::path file = listing.base / name;
      add(input.under_name(file), {{file, input.address.dataset}, input.selection});
    }
  }
  for (const std::string& warning : warnings) tell("warning: " + warning);
  return items;
}

/// Only --force can harm what lies behind links and virtual datasets, so only then is each input opened for that.
std::vector<fs::path> files_read(const std::vector<BatchItem>& items, bool force) {
  std::vector<fs::path> files;
  for (const BatchItem& item : items) {
    files.push_back(item.input.address.file);
    try {
      if (force && hdf5::is_hdf5(files.back()))
        std::ranges::copy(open_incomplete_input(item.input.address).files, std::back_inserter(files));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is reported in its turn.
    }
  }
  return files;
}

/// A bad input is reported, and the rest go on.
void run_batch(const RunArguments& arguments, Communicator& communicator) {
  std::vector<BatchItem> items;
  std::unique_ptr<Runner> runner;
  communicator.together([&] {
    items = plan_batch(arguments);
    runner = std::make_unique<Runner>(arguments, communicator, files_read(items, arguments.force));
    runner->engine();
    if (std::error_code failure; !fs::create_directories(arguments.output, failure) && failure)
      throw InputError(text("cannot make the folder {}: {}", arguments.output, failure.message()));
  });

  Json runs = Json::array();
  Index failed = 0;
  Index refused = 0;
  for (const auto& [written, input, output] : items) {
    try {
      Json report;
      communicator.together([&, &typed = input, &file = output] {
        poll_interrupt();
        report = runner->run(typed, {file});
      });
      runs.push_back(report);
    } catch (const Interrupted&) {
      throw;
    } catch (const std::runtime_error& error) {
      ++failed;
      if (dynamic_cast<const InputError*>(&error) != nullptr) ++refused;
      tell(text("skipping {}: {}", written, error.what()));
      runs.push_back({{"error", error.what()}});
    }
    runs.back()["input"] = written;
  }
  if (arguments.json) say(to_text({{"runs", runs}, {"failed", failed}}));
  if (failed == 0) return;
  const std::string message = text("{} of {} failed", failed, counted(std::ssize(items), "input"));
  if (refused == std::ssize(items)) throw InputError(message);
  throw RunError(message);
}

void run_in(Communicator& communicator, const RunArguments& arguments) {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(arguments.output, ignored) ||
                         (!arguments.output.empty() && !fs::path(arguments.output).has_filename() &&
                          Address::parse(arguments.output).dataset.empty());
  if (arguments.inputs.size() > 1 || (is_folder && !names_a_folder_result(arguments.output)))
    return run_batch(arguments, communicator);
  Json report;
  communicator.together([&] {
    report = Runner(arguments, communicator)
                 .run(TypedInput::parse(arguments.inputs.front(), arguments.raw), parse_output(arguments.output));
  });
  if (arguments.json) say(to_text(report));
}

Index from_mpirun(const char* variable, Index otherwise) {
  const char* const value = std::getenv(variable);
  return value == nullptr ? otherwise : parse_integer(value).value_or(otherwise);
}

bool has_ranks(const RunArguments& arguments) {
  // librefocal's caller may be a rank of some other program.
  return !arguments.no_mpi && !arguments.shard && !arguments.progress_lines &&
         from_mpirun("OMPI_COMM_WORLD_SIZE", 1) > 1;
}

std::unique_ptr<Communicator> communicator_for(const RunArguments& arguments) {
  if (!has_ranks(arguments)) return std::make_unique<Communicator>();
  return join_ranks({from_mpirun("OMPI_COMM_WORLD_LOCAL_RANK", 0), from_mpirun("OMPI_COMM_WORLD_LOCAL_SIZE", 1)});
}

}  // namespace

void run(const RunArguments& arguments) {
  if (is_stream(arguments)) {
    if (has_ranks(arguments)) throw InputError("ranks cannot share a stream; start it without mpirun, or add --no-mpi");
    return run_stream(arguments);
  }
  if (arguments.stream.idle || arguments.stream.drop)
    throw InputError("--idle and --drop are for streams; add --follow, or give - as the input");
  if (arguments.shard && arguments.preview)
    throw InputError("a shard has only a part; use refocal preview after merge");
  const std::unique_ptr<Communicator> communicator = communicator_for(arguments);
  if (!communicator->leads()) fall_silent();
  try {
    run_in(*communicator, arguments);
  } catch (const std::runtime_error&) {
    // The leader has the same error. If another rank ended with its status, mpirun might stop the leader before it
    // tells.
    if (communicator->leads()) throw;
  }
}

}  // namespace refocal::app
