// [result, text, warnings, failure, seconds] = gateway(command, ...), which refocal.internal.call wraps.
//
// It raises no error itself, as MATLAB may not unwind one. Nor does it use std::vector, for which g++ 11 and later ask
// more of libstdc++ than MATLAB's has.

#include <chrono>

#include "arrays.hpp"
#include "streams.hpp"
#include "watcher.hpp"

namespace refocal::mex {
namespace {

/// What a call holds. It is static, so that the next call frees it if MATLAB ends this one for want of memory.
struct Call {
  Watcher watcher;
  GpuArrays gpu_arrays;
  Job job;
  std::unique_ptr<Output[]> outputs;
  std::unique_ptr<refocal_binding[]> bindings;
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
  free_all_streams();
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
/// The pairs of a body lie between ":body", whose text is the option's name, and ":end".
Pipeline read_pipeline(Arguments& arguments, bool writes_file = false) {
  Pipeline pipeline(REFOCAL_COLUMN_MAJOR);
  std::string file;
  while (!arguments.empty()) {
    const std::string name = arguments.take_text("an option's name");
    const mxArray* const value = arguments.take();
    if (name == ":end") break;
    if (name == ":stage") {
      pipeline.add_stage(read_text(value, "a stage's type"));
    } else if (name == ":body") {
      pipeline.set_body(read_text(value, "an option's name"), read_pipeline(arguments));
    } else if (name == ":file") {
      file = read_text(value, "a pipeline file's name");
    } else if (name == ":content") {
      pipeline.parse_as(read_text(value, "a pipeline"), file);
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

/// The outputs of a pipeline that names any are the fields of a struct.
void run_job(const refocal_array& input) {
  const int count = call->job.output_count();
  call->outputs = std::make_unique<Output[]>(count);
  call->bindings = std::make_unique<refocal_binding[]>(count);
  mxArray* const fields = call->job.has_named_outputs() ? mxCreateStructMatrix(1, 1, 0, nullptr) : nullptr;
  mxArray* result = fields;
  for (int index = 0; index < count; ++index) {
    Output& output = call->outputs[index] = call->job.output(index);
    call->bindings[index] = {output.name, &output.array};
    mxArray* const array = call->gpu_arrays.any() ? call->gpu_arrays.create(output.array) : create_array(output.array);
    if (fields == nullptr) {
      result = array;
    } else if (mxAddField(fields, output.name) == index) {
      mxSetFieldByNumber(fields, 0, index, array);
    } else {
      throw Error(REFOCAL_BAD_INPUT, (std::string("a struct cannot have the field ") + output.name).c_str());
    }
  }
  const refocal_binding main{"input", &input};
  call->text = call->job.run_graph(&main, 1, call->bindings.get(), count, call->watcher.monitor());
  call->result = result;
}

template <class JobOrStream>
void check_host_can_hold_outputs(const JobOrStream& work) {
  for (int index = 0; index < work.output_count(); ++index) {
    if (!host_can_hold(work.output(index).array))
      throw ClassError("Octave has no complex integers; cast real and imag apart");
  }
}

void run(Arguments& arguments) {
  const refocal_array input = view_array(arguments.take(), "the input", call->gpu_arrays);
  if (!context) context = std::make_unique<Context>();
  call->job = context->prepare(read_pipeline(arguments), input, call->watcher.monitor());
  check_host_can_hold_outputs(call->job);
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

void open_stream(Arguments& arguments) {
  const refocal_array frame = view_array(arguments.take(), "the frame", call->gpu_arrays);
  if (!context) context = std::make_unique<Context>();
  Stream stream = context->open(read_pipeline(arguments), frame, call->watcher.monitor());
  check_host_can_hold_outputs(stream);
  call->text = stream.report();
  call->result = mxCreateDoubleScalar(keep_stream(std::move(stream), call->gpu_arrays.any()));
}

/// Gives the number of frames that the stream has taken, and the text "full" if that is not all.
void push_block(Stream& stream, Arguments& arguments) {
  const refocal_array block = view_array(arguments.take(), "the block", call->gpu_arrays);
  const auto taken_before = static_cast<int64_t>(mxGetScalar(arguments.take()));
  const int64_t taken = stream.push(block, 0.0, taken_before);
  int64_t elements = 1;
  for (int axis = 0; axis < block.rank; ++axis) elements *= block.shape[axis];
  call->text = taken * static_cast<int64_t>(mxGetScalar(arguments.take())) < elements ? "full" : "";
  call->result = mxCreateDoubleScalar(static_cast<double>(taken));
}

void use_stream(const std::string& command, Arguments& arguments) {
  const double number = mxGetScalar(arguments.take());
  if (command == "streamFree") return free_stream(number);
  OpenStream& open = find_stream(number);
  if (command == "streamPush") return push_block(open.stream, arguments);
  if (command == "streamClose") return open.stream.close();
  if (command == "streamPull") {
    call->result = pull_ready(open, mxGetScalar(arguments.take()), call->gpu_arrays, call->text);
  } else {
    call->text = open.stream.report();
  }
}

void dispatch(Arguments arguments) {
  const std::string command = arguments.take_text("the command");
  if (command == "run") return run(arguments);
  if (command == "tune") return tune(arguments);
  if (command == "read") return read_dataset(arguments);
  if (command == "runFile") return run_file(arguments);
  if (command == "save") return save(arguments);
  if (command == "streamOpen") return open_stream(arguments);
  if (command.compare(0, 6, "stream") == 0) return use_stream(command, arguments);
  if (command == "reset") return context.reset();
  if (command == "text") {
    call->text = read_pipeline(arguments).text();
  } else if (command == "content") {
    call->text = refocal::read_pipeline(arguments.take_text("a pipeline file's name"));
  } else if (command == "devices") {
    call->text = devices();
  } else if (command == "doctor") {
    call->text = doctor();
  } else if (command == "build") {
    call->text = describe_build();
  } else {
    throw Error(REFOCAL_BAD_INPUT, "the MEX file and the .m files are of different versions; install Refocal again");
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
  if (wanted != kOutputs)
    mexErrMsgIdAndTxt("refocal:input", "This MEX file is internal. HELP REFOCAL lists the functions to call.");
  if (Watcher::is_showing()) mexErrMsgIdAndTxt("refocal:busy", "Refocal cannot be called while it is running.");
  const auto start = std::chrono::steady_clock::now();
  mexAtExit(release);
  call = std::make_unique<Call>();
  attempt({given, inputs});
  outputs[0] = call->result != nullptr ? call->result : mxCreateDoubleMatrix(0, 0, mxREAL);
  outputs[1] = create_text(call->text.c_str());
  outputs[2] = call->watcher.warnings();
  outputs[3] = create_text(call->failure != nullptr ? call->failure : "");
  call.reset();
  outputs[4] = mxCreateDoubleScalar(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
