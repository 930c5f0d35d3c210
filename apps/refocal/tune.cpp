#include <nlohmann/json.hpp>

#include <fstream>

#include "apps/refocal/console.hpp"
#include "apps/refocal/progress_bar.hpp"
#include "apps/refocal/summary.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "io/hdf5/reader.hpp"
#include "io/result/dense_sink.hpp"
#include "pipeline/options/text_file.hpp"
#include "pipeline/pipeline_file.hpp"
#include "runner/tuner.hpp"

namespace refocal::app {
namespace {

void write_tuning(PendingFile& file, const Tuning& tuning) {
  std::string toml = read_text_file(file.target(), "the pipeline");
  const Value document = parse_document(toml, {file.target().string()});
  const Value* const engine = document.find("engine");
  for (const auto& [key, value] : tuning_keys(tuning)) {
    if (value != R"("auto")" || (engine != nullptr && engine->find(key) != nullptr))
      toml = with_engine_key(toml, key, value);
  }
  parse_document(toml, {"the tuned pipeline"});
  if (!(std::ofstream(file.path(), std::ios::binary) << toml << std::flush))
    throw RunError("cannot write " + file.target().string());
  file.commit();
}

void say_trials(const TuningResult& result, Index input_bytes) {
  std::vector<std::vector<std::string>> rows{{"streams", "chunk", "threads", "rate", "whole job", ""}};
  for (const TuningTrial& trial : result.trials) {
    std::vector<std::string>& row = rows.emplace_back();
    for (auto [key, value] : tuning_keys(trial.tuning)) {
      std::erase(value, '"');
      row.push_back(value);
    }
    row.insert(row.end(), {format_rate(input_bytes, trial.seconds()), text("{:.3g} s", trial.seconds()),
                           &trial == &result.trials[result.best] ? "<- chosen" : ""});
  }
  say_table(rows);
}

}  // namespace

void tune(const TuneArguments& arguments) {
  const Recipe recipe(arguments);
  Request request(recipe, TypedInput::parse(arguments.inputs.front(), arguments.raw));
  request.tell_warnings();
  platform::catch_interrupts();
  if (arguments.write && hdf5::is_hdf5(recipe.file)) throw InputError("--write needs a pipeline file, not a result");
  std::optional<PendingFile> pipeline;
  if (arguments.write) pipeline.emplace(recipe.file, OutputRules{.force = true}, [](const std::filesystem::path&) {});

  const std::filesystem::path folder = request.settings.scratch.value_or(".");
  request.settings.scratch = folder;
  const auto make_sink = [&](const ArraySpec& result) {
    const auto sink = std::make_shared<DenseSink>(
        result, std::make_shared<platform::File>(platform::File::scratch(folder, result.bytes())), 0);
    sink->use_many_threads();
    return sink;
  };
  const Index bytes = request.source->spec().bytes();
  ProgressBar stopper(bytes, 0, false);
  const Engine engine(request.settings);  // Also keeps a GPU awake between the trials.
  tell_why_no_gpu(engine);
  const TuningResult found =
      refocal::tune(request.lowering, *request.source, make_sink, request.settings, stopper, arguments.seconds);

  if (pipeline) write_tuning(*pipeline, found.trials[found.best].tuning);
  if (arguments.json) return say(to_text(describe_tuning(found, bytes)));
  say_trials(found, bytes);
  const double gain = found.trials.front().seconds() / found.trials[found.best].seconds();
  say(found.best == 0 ? "No setting is clearly faster than auto."
                      : text("That is {:.2f} times as fast as auto.", gain));
  say(pipeline ? text("Saved in {}.", recipe.file.string()) : "--write saves the choice in the pipeline.");
}

}  // namespace refocal::app
