// [result, text, warnings, failure, seconds] = gateway(command, ...), which refocal.internal.call wraps.
//
// It raises no error itself, as MATLAB may not unwind one. Nor does it use std::vector, for which g++ 11 and later ask
// more of libstdc++ than MATLAB's has.

#include <chrono>

#include "arrays.hpp"
#include "watcher.hpp"

namespace refocal::mex {
namespace {

/// What a call holds. It is static, so that the next call frees it if MATLAB ends this one for want of memory.
struct Call {
  Watcher watcher;
  GpuArrays gpu_arrays;
  Job job;
  bool force = false;
  bool resume = false;
  mxArray* result = nullptr;
  std::string text;
  const char* failure = nullptr;
};

std::unique_ptr<Call> call;
std::unique_ptr<Context> context;

void release() {
  call.reset();
  context.reset();
}

class Arguments {
 public:
  Arguments(int count, const mxArray* const* values) : next_(values), end_(values + count) {}

  bool empty() const { return next_ == end_; }

  const mxArray* take() {
    if (empty()) throw Error(REFOCAL_BAD_INPUT, "an argument is missing");
    return *next_++;
  }

  std::string take_text(const std::string& role) { return read_text(take(), role); }

 private:
  const mxArray* const* next_;
  const mxArray* const* end_;
};

/// The arguments come in pairs: an option's name and its value, or a marker such as ":stage" and its text. They are not
/// in a cell, because Octave would copy every array in one.
Pipeline read_pipeline(Arguments& arguments, bool writes_file = false) {
  Pipeline pipeline(REFOCAL_COLUMN_MAJOR);
  while (!arguments.empty()) {
    const std::string name = arguments.take_text("an option's name");
    const mxArray* const value = arguments.take();
    if (name == ":stage") {
      pipeline.add_stage(read_text(value, "a stage's type"));
    } else if (name == ":load") {
      pipeline.load(read_text(value, "a pipeline file's name"));
    } else if (name == ":folder") {
      pipeline.set_folder(read_text(value, "a folder"));
    } else if (name == ":parse") {
      pipeline.parse(read_text(value, "a pipeline"));
    } else if (is_word(name, "quiet")) {
      call->watcher.set_quiet(read_flag(value, name));
    } else if (is_word(name, "force") && writes_file) {
      call->force = read_flag(value, name);
    } else if (is_word(name, "resume") && writes_file) {
      call->resume = read_flag(value, name);
    } else if (mxIsChar(value)) {
      pipeline.set(name, read_text(value, name));
    } else {
      pipeline.lend(name, view_array(value, name, call->gpu_arrays));
    }
  }
  return pipeline;
}

void run_job(const refocal_array& input) {
  refocal_array output = call->job.result();
  mxArray* const result = call->gpu_arrays.any() ? call->gpu_arrays.create(output) : create_array(output);
  call->text = call->job.run(input, output, call->watcher.monitor());
  call->result = result;
}

void run(Arguments& arguments) {
  const refocal_array input = view_array(arguments.take(), "the input", call->gpu_arrays);
  if (!context) context = std::make_unique<Context>();
  call->job = context->prepare(read_pipeline(arguments), input, call->watcher.monitor());
  if (!host_can_hold(call->job.result())) throw ClassError("Octave has no complex integers; cast real and imag apart");
  run_job(input);
}

void tune(Arguments& arguments) {
  const refocal_array input = view_array(arguments.take(), "the input", call->gpu_arrays);
  const double seconds = mxGetScalar(arguments.take());
  call->watcher.set_quiet(true);
  call->text = read_pipeline(arguments).tune(input, seconds, call->watcher.monitor());
}

void read_dataset(Arguments& arguments) {
  const std::string dataset = arguments.take_text("a dataset's name");
  call->job = Job::read(dataset, REFOCAL_COLUMN_MAJOR, call->watcher.monitor());
  run_job({});
}

void run_file(Arguments& arguments) {
  const std::string input = arguments.take_text("the input's name");
  const std::string output = arguments.take_text("the output's name");
  const Pipeline pipeline = read_pipeline(arguments, true);
  call->text = call->resume ? pipeline.resume_file(input, output, call->force, call->watcher.monitor())
                            : pipeline.run_file(input, output, call->force, call->watcher.monitor());
}

void save(Arguments& arguments) {
  const std::string file = arguments.take_text("a pipeline file's name");
  read_pipeline(arguments).save(file, call->watcher.monitor());
}

void dispatch(Arguments arguments) {
  const std::string command = arguments.take_text("the command");
  if (command == "run") return run(arguments);
  if (command == "tune") return tune(arguments);
  if (command == "read") return read_dataset(arguments);
  if (command == "runFile") return run_file(arguments);
  if (command == "save") return save(arguments);
  if (command == "reset") return context.reset();
  if (command == "text") {
    call->text = read_pipeline(arguments).text();
  } else if (command == "devices") {
    call->text = devices();
  } else if (command == "doctor") {
    call->text = doctor();
  } else if (command == "build") {
    call->text = describe_build();
  } else {
    throw Error(REFOCAL_BAD_INPUT, "the gateway has no such command; run refocal_setup");
  }
}

void fail(const char* identifier, const std::exception& error) {
  call->failure = identifier;
  call->text = error.what();
}

void attempt(Arguments arguments) {
  try {
    dispatch(arguments);
  } catch (const ClassError& error) {
    fail("refocal:class", error);
  } catch (const Error& error) {
    const char* const identifier = error.status() == REFOCAL_CANCELLED ? "refocal:interrupted" : "refocal:failed";
    fail(error.status() == REFOCAL_BAD_INPUT ? "refocal:input" : identifier, error);
  } catch (const std::exception& error) {
    fail("refocal:failed", error);
  }
}

}  // namespace
}  // namespace refocal::mex

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void mexFunction(int wanted, mxArray* outputs[], int given, const mxArray* inputs[]) {
  using namespace refocal::mex;
  constexpr int kOutputs = 5;
  if (wanted != kOutputs) mexErrMsgIdAndTxt("refocal:input", "Call the gateway through the refocal package.");
  if (Watcher::is_showing()) mexErrMsgIdAndTxt("refocal:busy", "Refocal cannot be called while it is running.");
  const auto start = std::chrono::steady_clock::now();
  mexAtExit(release);
  call = std::make_unique<Call>();
  attempt({given, inputs});
  outputs[0] = call->result != nullptr ? call->result : mxCreateDoubleMatrix(0, 0, mxREAL);
  outputs[1] = mxCreateString(call->text.c_str());
  outputs[2] = call->watcher.warnings();
  outputs[3] = mxCreateString(call->failure != nullptr ? call->failure : "");
  call.reset();
  outputs[4] = mxCreateDoubleScalar(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
