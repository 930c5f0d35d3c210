#include "apps/refocal/stream.hpp"

#include <nlohmann/json.hpp>

#include <iostream>

#include "apps/refocal/appender.hpp"
#include "apps/refocal/console.hpp"
#include "apps/refocal/live_preview.hpp"
#include "apps/refocal/pusher.hpp"
#include "apps/refocal/stream_request.hpp"
#include "engine/core/even_step.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "io/checkpoint/run_folder.hpp"
#include "io/formats/raw/raw.hpp"
#include "io/output_formats.hpp"
#include "runner/report.hpp"

namespace refocal::app {
namespace {

void refuse_batch_options(const RunArguments& arguments) {
  const auto refuse_if = [](bool is_given, std::string_view message) {
    if (is_given) throw InputError(std::string(message));
  };
  refuse_if(arguments.inputs.size() > 1, "a stream has one input; to follow files as they come, quote their pattern");
  refuse_if(arguments.shard.has_value(), "a stream has no end, so it has no shares; leave out --shard");
  refuse_if(arguments.resume, "a stream cannot be resumed; leave out --resume, and name a new output");
  refuse_if(arguments.form.parts > 1, "a stream's HDF5 result is one file; leave out --parts");
  refuse_if(arguments.trace.has_value(), "a stream's timeline would have no end; leave out --trace");
  std::error_code ignored;
  refuse_if(!names_a_folder_result(arguments.output) && std::filesystem::is_directory(arguments.output, ignored),
            text("a stream has one result, and {} is a folder; name a .h5 or a .zarr in it", arguments.output));
}

Address stream_input(const RunArguments& arguments) {
  const TypedInput typed = TypedInput::parse(arguments.inputs.front(), arguments.raw);
  if (!typed.selection.empty())
    throw InputError(text("a stream takes whole frames; put {} in a select stage", typed.selection));
  if (typed.address.file != kStandardInput) return typed.address;
  if (!is_raw_layout(typed.address.dataset))
    throw InputError("standard input has bare frames, so it needs --raw, as in --raw uint16:-1,2048,2048");
  if (platform::is_terminal(stdin))
    throw InputError("standard input is the terminal; pipe frames in, as in: grab | refocal run ...");
  return typed.address;
}

/// Keeps a line on stderr with the counts, if that is a terminal.
class StatusLine final : public Interface {
 public:
  explicit StatusLine(bool is_wanted) : is_shown_(is_wanted && platform::is_terminal(stderr)) {}
  ~StatusLine() override {
    if (is_shown_) std::cerr << kClear;
  }

  void update(Index taken, Index dropped) {
    constexpr double kSecondsBetweenDraws = 0.5;
    const double seconds = now() - last_drawn_;
    if (!is_shown_ || seconds < kSecondsBetweenDraws) return;
    last_drawn_ = now();
    std::cerr << text("{}{}, {:.1f} a second{}. Ctrl-C ends the stream. ", kClear, counted(taken, "frame"),
                      static_cast<double>(taken - std::exchange(last_taken_, taken)) / seconds,
                      dropped > 0 ? text(", {} dropped", dropped) : "");
  }

 private:
  static constexpr const char* kClear = "\r\x1b[K";

  bool is_shown_;
  double last_drawn_ = now();
  Index last_taken_ = 0;
};

/// One run of a stream, from the checks to the summary.
class Acquisition {
 public:
  /// Refuses all that it can before it waits for the input.
  explicit Acquisition(const RunArguments& arguments)
      : arguments_(arguments),
        recipe_(arguments),
        input_(stream_input(arguments)),
        output_(parse_output(arguments.output)),
        rules_{arguments.force, !arguments.no_sync, {input_.file, recipe_.file}} {
    GrowingResult::check_early(output_, arguments.form, rules_);
    claim_.emplace(OutputTarget(output_.file, {}, {}).path());
    Intake::Rules rules{arguments.stream.idle, {output_.file}, tell};
    if (const std::optional<std::string>& picture = arguments.preview) {
      if (OutputTarget(*picture, {}, {}).path() == OutputTarget(output_.file, {}, {}).path())
        throw InputError("--preview names the output file");
      const PngFile trial(*picture, rules_);
      rules.spared.emplace_back(*picture);
    }
    intake_ = std::make_unique<Intake>(input_, std::move(rules));
  }

  void run() {
    platform::catch_interrupts();
    FeedFormat format = intake_->await_format();
    if ((format.awaits_coordinates || even_step(format.axes.front())) && needs_coordinates(recipe_, format)) {
      intake_->require_even_coordinates();
      if (format.awaits_coordinates) format = intake_->await_format();
    }
    StreamRequest request(recipe_, std::move(format), output_);
    for (const auto* files : {&request.format().files, &request.loader().files()})
      rules_.inputs.insert(rules_.inputs.end(), files->begin(), files->end());
    rules_.frames = request.loader().frames();
    if (arguments_.preview) preview_ = std::make_unique<LivePreview>(*arguments_.preview, rules_);
    const auto on_checkpoint = [this] {
      if (preview_) preview_->update();
    };
    GrowingResult result(request.order(output_, arguments_), {rules_, arguments_.stream.checkpoint, on_checkpoint});
    warn(request.loader().warnings());
    warn(request.run().lowering().warnings);
    if (!arguments_.quiet) tell_why_no_gpu(request.run().engine());

    // Until a frame has come, an earlier result stays as it is, even with --force.
    const ConstBytes first = intake_->next();
    if (first.empty()) intake_->refuse_as_empty();
    const double start = now();
    if (preview_) preview_->start(result.addresses().front(), request.run().outputs().front().axis);
    if (const std::vector<std::string> lost = result.create(); !lost.empty())
      warn({"these attributes of the input could not be copied: " + join(lost)});
    const auto saved = [&] {
      return text("{} holds {}", output_.file.string(), spec_in(result, request, 0).describe());
    };
    std::string failure;
    try {
      failure = transfer(request, first, result);
    } catch (const std::exception& error) {
      result.salvage();
      if (const std::string loss = request.run().loss(); !loss.empty()) warn({loss});
      throw RunError(text("{}. {}, and has lost any further results of the {} taken", error.what(), saved(),
                          counted(result.frames_taken(), "frame")));
    }
    report(result, request, now() - start);
    if (!failure.empty()) throw RunError(text("{}. {}", failure, saved()));
    if (platform::interrupt_requested()) throw Interrupted(text("interrupted. {}", saved()));
  }

 private:
  static ArraySpec spec_in(const GrowingResult& result, const StreamRequest& request, std::size_t output) {
    ArraySpec spec = request.run().outputs()[output].spec;
    if (spec.rank() > 0) spec.shape[request.stored_axis(output)] = result.published(output);
    return spec;
  }

  void warn(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) {
      if (std::ranges::count(warnings_, warning) == 0) tell("warning: " + warnings_.emplace_back(warning));
    }
  }

  /// Returns why the pipeline could not finish, as when a stage has had too few frames.
  std::string store_results(StreamRun& run, const Pusher& pusher, Appender& appender, const GrowingResult& result) const
      try {
    constexpr double kPatience = 0.05;
    for (StatusLine status(!arguments_.quiet); !run.is_finished(); status.update(pusher.taken(), pusher.dropped())) {
      for (std::size_t output = 0; const ResultBlock& block : run.pull(kPatience)) appender.append(output++, block);
      if (appender.is_full()) intake_->stop();
      result.check();
    }
    return {};
  } catch (const InputError& error) {
    return error.what();
  }

  /// Returns why the input has failed, if it has. The result is then closed all the same.
  std::string transfer(StreamRequest& request, ConstBytes first, GrowingResult& result) {
    StreamRun& run = request.run();
    Pusher pusher(*intake_, first, request.format().frame.bytes(), arguments_.stream.drop, run, result);
    Appender appender(request, result);
    std::string refusal = store_results(run, pusher, appender, result);
    if (appender.is_full()) {
      refusal = text("the disk of {} is full, so the outputs that grow hold only the frames that fitted{}{}",
                     output_.file.string(), refusal.empty() ? "" : ", and ", refusal);
    }
    intake_->stop();
    std::string failure = pusher.join();
    if (failure.empty()) failure = refusal;
    taken_ = pusher.taken();
    dropped_ = pusher.dropped();
    complete_axes(request, result, appender.is_full());
    result.close();
    if (preview_) preview_->finish();
    const Leftovers left = intake_->leftovers();
    warn(left.warnings);
    // The library warns of frames that a full disk has lost, but the command fails for them.
    const std::string loss = run.loss();
    if (!loss.empty()) failure = loss;
    if (!refusal.empty() && refusal != failure) warn({refusal});
    std::vector<std::string> noticed = run.warnings();
    std::erase(noticed, loss);
    warn(noticed);
    if (dropped_ > 0) warn({text("{} of {} were dropped", dropped_, counted(taken_ + dropped_, "frame"))});
    if (failure.empty()) failure = left.failure;
    if (request.has_become_uneven(taken_ + dropped_)) {
      warn({text("the coordinates along {} did not stay evenly spaced, and the stages went on with their first step",
                 request.format().axes.front().name)});
    }
    return failure;
  }

  void complete_axes(StreamRequest& request, GrowingResult& result, bool is_cut_short) const {
    const std::vector<Lowering::Output> outputs =
        dropped_ == 0 ? request.final_outputs(taken_) : std::vector<Lowering::Output>();
    for (std::size_t i = 0; i < request.run().lowering().outputs.size(); ++i) {
      const StreamOutput& made = request.run().outputs()[i];
      if (i < outputs.size() && (!made.is_provisional || request.run().loss().empty())) {
        result.complete_axes(i, outputs[i].axes, is_cut_short && made.axis);
      } else if (made.is_provisional && (dropped_ == 0 || !made.axis)) {
        result.complete_axes(i, made.axes, is_cut_short && made.axis);
      }
    }
  }

  void report(const GrowingResult& result, const StreamRequest& request, double seconds) const {
    const StreamRun& run = request.run();
    const std::vector<Address>& addresses = result.addresses();
    if (arguments_.json) {
      Json json = run.describe();
      json["output"] = addresses.front().describe();
      for (std::size_t i = 0; i < addresses.size(); ++i) json["outputs"][i]["address"] = addresses[i].describe();
      json.update({{"frames", taken_}, {"frames_dropped", dropped_}, {"seconds", seconds}, {"warnings", warnings_}});
      return say(to_text(json));
    }
    if (arguments_.quiet) return;
    say(text("Wrote {}, {}, from {} in {:.2f} s{}.", addresses.front().describe(),
             spec_in(result, request, 0).describe(), counted(taken_, "frame"), seconds,
             arguments_.stream.drop ? text(", and dropped {}", dropped_) : ""));
    for (std::size_t i = 1; i < addresses.size(); ++i) {
      say(text("Also wrote {} as {}, {}.", run.outputs()[i].name, addresses[i].describe(),
               spec_in(result, request, i).describe()));
    }
    say(text("Ran on {} ({}).", run.engine().id(), run.engine().description()));
  }

  const RunArguments& arguments_;
  Recipe recipe_;
  Address input_;
  Address output_;
  OutputRules rules_;
  /// It keeps other runs from replacing the result, even with --force.
  std::optional<RunFolder> claim_;
  std::unique_ptr<Intake> intake_;
  std::unique_ptr<LivePreview> preview_;
  std::vector<std::string> warnings_;
  Index taken_ = 0;
  Index dropped_ = 0;
};

}  // namespace

bool is_stream(const RunArguments& arguments) {
  return arguments.stream.follow || std::ranges::count(arguments.inputs, kStandardInput) > 0;
}

void run_stream(const RunArguments& arguments) {
  refuse_batch_options(arguments);
  Acquisition(arguments).run();
}

}  // namespace refocal::app
