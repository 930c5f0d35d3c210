// The C functions. They check pointers, and let no exception out.

#include "refocal/refocal.h"

#include "api/caller_stream.hpp"
#include "api/context.hpp"
#include "api/decoder.hpp"
#include "api/files.hpp"
#include "api/machine.hpp"
#include "api/plan.hpp"
#include "engine/backends/cuda/caller.hpp"
#include "engine/core/clock.hpp"
#include "engine/core/text.hpp"
#include "pipeline/pipeline_file.hpp"

using namespace refocal;
using namespace refocal::api;

struct refocal_context {
  CallerContext context;
};

struct refocal_pipeline {
  PipelineBuilder builder;
};

struct refocal_job {
  std::unique_ptr<CallerJob> job;
};

struct refocal_stream {
  std::unique_ptr<CallerStream> stream;
};

struct refocal_pinned {
  Buffer memory;
};

struct refocal_decoder {
  std::unique_ptr<CallerDecoder> decoder;
};

namespace {

thread_local std::string last_error;
thread_local std::string last_text;

refocal_status fail(refocal_status status, const char* message) noexcept {
  try {
    last_error = message;
  } catch (const std::bad_alloc&) {
    last_error.clear();
  }
  return status;
}

template <class Body>
refocal_status guard(const Body& body) noexcept {
  try {
    const std::shared_ptr<void> callers_gpu = cuda::keep_current_context();
    body();
    return REFOCAL_OK;
  } catch (const InputError& error) {
    return fail(REFOCAL_BAD_INPUT, error.what());
  } catch (const Interrupted& error) {
    return fail(REFOCAL_CANCELLED, error.what());
  } catch (const std::bad_alloc&) {
    return fail(REFOCAL_FAILED, "out of host memory");
  } catch (const std::exception& error) {
    return fail(REFOCAL_FAILED, error.what());
  } catch (...) {
    return fail(REFOCAL_FAILED, "a callback threw an exception");
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(text("the argument {} is null", name));
  return pointer;
}

#define REQUIRED(pointer) required(pointer, #pointer)

refocal_order known(refocal_order order) {
  if (order != REFOCAL_ROW_MAJOR && order != REFOCAL_COLUMN_MAJOR) throw InputError("the order is unknown");
  return order;
}

Bindings listed(const refocal_binding* bindings, int count) {
  if (count < 0) throw InputError("a count of arrays is negative");
  return {count > 0 ? REQUIRED(bindings) : bindings, static_cast<std::size_t>(count)};
}

void give(std::string words, const char** receiver) {
  last_text = std::move(words);
  if (receiver != nullptr) *receiver = last_text.c_str();
}

/// The caller's pointer is null unless `make` succeeds.
template <class Handle, class Make>
refocal_status create(Handle** handle, const Make& make) noexcept {
  return guard([&] {
    *REQUIRED(handle) = nullptr;
    *handle = new Handle{make()};  // NOLINT(bugprone-unhandled-exception-at-new): guard catches it.
  });
}

void run_on_files(const refocal_pipeline& pipeline, const FileRun& run, const refocal_monitor* monitor,
                  const char** report) {
  CallerMonitor watcher(monitor);
  give(run_file(pipeline.builder.document(), run, watcher), report);
}

}  // namespace

int refocal_api_version() { return REFOCAL_API_VERSION; }

const char* refocal_version() { return REFOCAL_VERSION; }

const char* refocal_error_message() { return last_error.c_str(); }

int refocal_paced_cancel(void* pace) {
  if (pace == nullptr) return 0;
  auto& [user, cancel, seconds, due] = *static_cast<refocal_pace*>(pace);
  if (due == 0) due = now() + seconds;
  if (cancel == nullptr || now() < due) return 0;
  const int answer = cancel(user);
  due = now() + seconds;
  return answer;
}

refocal_status refocal_devices(const char** json) {
  return guard([&] { give(describe_gpus(), REQUIRED(json)); });
}

refocal_status refocal_doctor(const char** json) {
  return guard([&] { give(describe_checks(), REQUIRED(json)); });
}

refocal_status refocal_context_create(refocal_context** context) {
  return create(context, [] { return CallerContext(); });
}

void refocal_context_destroy(refocal_context* context) { delete context; }

refocal_status refocal_pipeline_create(refocal_order order, refocal_pipeline** pipeline) {
  return create(pipeline, [&] { return PipelineBuilder(known(order)); });
}

void refocal_pipeline_destroy(refocal_pipeline* pipeline) { delete pipeline; }

refocal_status refocal_pipeline_load(refocal_pipeline* pipeline, const char* file) {
  return guard([&] {
    const std::filesystem::path path = REQUIRED(file);
    REQUIRED(pipeline)->builder.add_file(parse_document(read_pipeline_text(path), {path.string(), path.parent_path()}));
  });
}

refocal_status refocal_read_pipeline(const char* file, const char** toml) {
  return guard([&] { give(read_pipeline_text(REQUIRED(file)), REQUIRED(toml)); });
}

refocal_status refocal_pipeline_parse_as(refocal_pipeline* pipeline, const char* toml, const char* file) {
  return guard([&] { REQUIRED(pipeline)->builder.add_file(REQUIRED(toml), REQUIRED(file)); });
}

refocal_status refocal_pipeline_parse(refocal_pipeline* pipeline, const char* toml) {
  return guard([&] { REQUIRED(pipeline)->builder.add_file(parse_document(REQUIRED(toml), {})); });
}

refocal_status refocal_pipeline_set_folder(refocal_pipeline* pipeline, const char* folder) {
  return guard([&] { REQUIRED(pipeline)->builder.set_folder(REQUIRED(folder)); });
}

refocal_status refocal_pipeline_add_stage(refocal_pipeline* pipeline, const char* type) {
  return guard([&] { REQUIRED(pipeline)->builder.add_stage(REQUIRED(type)); });
}

refocal_status refocal_pipeline_set_text(refocal_pipeline* pipeline, const char* key, const char* text) {
  return guard([&] { REQUIRED(pipeline)->builder.set(REQUIRED(key), REQUIRED(text)); });
}

refocal_status refocal_pipeline_set_array(refocal_pipeline* pipeline, const char* key, const refocal_array* array) {
  return guard([&] { REQUIRED(pipeline)->builder.set(REQUIRED(key), *REQUIRED(array)); });
}

refocal_status refocal_pipeline_lend_array(refocal_pipeline* pipeline, const char* key, const refocal_array* array) {
  return guard([&] { REQUIRED(pipeline)->builder.lend(REQUIRED(key), *REQUIRED(array)); });
}

refocal_status refocal_pipeline_set_body(refocal_pipeline* pipeline, const char* key, const refocal_pipeline* body) {
  return guard([&] { REQUIRED(pipeline)->builder.set_body(REQUIRED(key), REQUIRED(body)->builder); });
}

refocal_status refocal_pipeline_set_input(refocal_pipeline* pipeline, const char* name, const char* address) {
  return guard([&] { REQUIRED(pipeline)->builder.set_input(REQUIRED(name), REQUIRED(address)); });
}

refocal_status refocal_pipeline_lend_input(refocal_pipeline* pipeline, const char* name, const refocal_array* array) {
  return guard([&] { REQUIRED(pipeline)->builder.lend_input(REQUIRED(name), *REQUIRED(array)); });
}

refocal_status refocal_pipeline_text(const refocal_pipeline* pipeline, const char** toml) {
  return guard([&] { give(format_document(REQUIRED(pipeline)->builder.document().value), REQUIRED(toml)); });
}

refocal_status refocal_pipeline_save(const refocal_pipeline* pipeline, const char* file,
                                     const refocal_monitor* monitor) {
  return guard([&] { save(REQUIRED(pipeline)->builder.document(), REQUIRED(file), CallerMonitor(monitor)); });
}

refocal_status refocal_pipeline_run_file(const refocal_pipeline* pipeline, const char* input, const char* output,
                                         int force, const refocal_monitor* monitor, const char** report) {
  return guard(
      [&] { run_on_files(*REQUIRED(pipeline), {REQUIRED(input), REQUIRED(output), force != 0}, monitor, report); });
}

refocal_status refocal_pipeline_resume_file(const refocal_pipeline* pipeline, const char* input, const char* output,
                                            int force, const refocal_monitor* monitor, const char** report) {
  return guard([&] {
    run_on_files(*REQUIRED(pipeline), {REQUIRED(input), REQUIRED(output), force != 0, true}, monitor, report);
  });
}

refocal_status refocal_prepare(refocal_context* context, const refocal_pipeline* pipeline, const refocal_array* input,
                               const refocal_monitor* monitor, refocal_job** job) {
  return create(job, [&] {
    return REQUIRED(context)->context.prepare(REQUIRED(pipeline)->builder, *REQUIRED(input), CallerMonitor(monitor));
  });
}

refocal_status refocal_plan(const refocal_pipeline* pipeline, const refocal_array* input,
                            const refocal_monitor* monitor, const char** report) {
  return guard([&] {
    give(plan_for_caller(REQUIRED(pipeline)->builder, *REQUIRED(input), CallerMonitor(monitor)), REQUIRED(report));
  });
}

refocal_status refocal_tune(const refocal_pipeline* pipeline, const refocal_array* input, double seconds,
                            const refocal_monitor* monitor, const char** report) {
  return guard([&] {
    CallerMonitor watcher(monitor);
    give(tune_for_caller(REQUIRED(pipeline)->builder, *REQUIRED(input), seconds, watcher), REQUIRED(report));
  });
}

refocal_status refocal_prepare_read(const char* dataset, refocal_order order, const refocal_monitor* monitor,
                                    refocal_job** job) {
  return create(job, [&] { return prepare_read(REQUIRED(dataset), known(order), CallerMonitor(monitor)); });
}

void refocal_job_destroy(refocal_job* job) { delete job; }

refocal_status refocal_job_result(const refocal_job* job, refocal_array* result) {
  return guard([&] { *REQUIRED(result) = REQUIRED(job)->job->output(0); });
}

refocal_status refocal_job_outputs(const refocal_job* job, int* count, int* are_named) {
  return guard([&] {
    *REQUIRED(count) = static_cast<int>(REQUIRED(job)->job->output_names().size());
    *REQUIRED(are_named) = job->job->has_named_outputs() ? 1 : 0;
  });
}

refocal_status refocal_job_output(const refocal_job* job, int index, const char** name, refocal_array* output) {
  return guard([&] {
    const std::vector<std::string>& names = REQUIRED(job)->job->output_names();
    if (index < 0 || index >= std::ssize(names))
      throw InputError(text("the job has {}, and none has the index {}", counted(std::ssize(names), "output"), index));
    *REQUIRED(name) = names[index].c_str();
    *REQUIRED(output) = job->job->output(index);
  });
}

refocal_status refocal_job_is_current(const refocal_job* job, int* is_current) {
  return guard([&] { *REQUIRED(is_current) = REQUIRED(job)->job->is_current() ? 1 : 0; });
}

refocal_status refocal_job_run(refocal_job* job, const refocal_array* input, const refocal_array* output,
                               const refocal_monitor* monitor, const char** report) {
  return guard([&] {
    CallerMonitor watcher(monitor);
    const refocal_binding from{"input", input};
    const refocal_binding to{REQUIRED(job)->job->output_names().front().c_str(), REQUIRED(output)};
    give(job->job->run({&from, 1}, {&to, 1}, watcher), report);
  });
}

refocal_status refocal_job_run_graph(refocal_job* job, const refocal_binding* inputs, int input_count,
                                     const refocal_binding* outputs, int output_count, const refocal_monitor* monitor,
                                     const char** report) {
  return guard([&] {
    CallerMonitor watcher(monitor);
    give(REQUIRED(job)->job->run(listed(inputs, input_count), listed(outputs, output_count), watcher), report);
  });
}

refocal_status refocal_stream_open(refocal_context* context, const refocal_pipeline* pipeline,
                                   const refocal_array* frame, const refocal_monitor* monitor,
                                   refocal_stream** stream) {
  return create(stream, [&] {
    CallerMonitor watcher(monitor);
    return REQUIRED(context)->context.open_stream(REQUIRED(pipeline)->builder, *REQUIRED(frame), watcher);
  });
}

void refocal_stream_destroy(refocal_stream* stream) { delete stream; }

refocal_status refocal_stream_push(refocal_stream* stream, const refocal_array* block, void* cuda_stream,
                                   double seconds, int64_t* taken) {
  return guard(
      [&] { *taken = REQUIRED(stream)->stream->push(*REQUIRED(block), *REQUIRED(taken), cuda_stream, seconds); });
}

refocal_status refocal_stream_close(refocal_stream* stream) {
  return guard([&] { REQUIRED(stream)->stream->close(); });
}

refocal_status refocal_stream_wait(refocal_stream* stream, double seconds, refocal_stream_state* state) {
  return guard([&] { *REQUIRED(state) = REQUIRED(stream)->stream->wait(seconds); });
}

refocal_status refocal_stream_outputs(const refocal_stream* stream, int* output_count, int* reading_count) {
  return guard([&] {
    *REQUIRED(output_count) = static_cast<int>(REQUIRED(stream)->stream->output_count());
    *REQUIRED(reading_count) = static_cast<int>(stream->stream->reading_count());
  });
}

refocal_status refocal_stream_output(const refocal_stream* stream, int index, const char** name, refocal_array* ready,
                                     int* axis, int64_t* frames) {
  return guard([&] {
    const CallerStream::Ready found = REQUIRED(stream)->stream->output(index);
    *REQUIRED(name) = found.name;
    *REQUIRED(ready) = found.array;
    *REQUIRED(axis) = found.axis;
    *REQUIRED(frames) = found.frames;
  });
}

refocal_status refocal_stream_pull(refocal_stream* stream, int index, const refocal_array* into, void* cuda_stream) {
  return guard([&] { REQUIRED(stream)->stream->pull(index, into, cuda_stream); });
}

refocal_status refocal_stream_report(const refocal_stream* stream, const char** report) {
  return guard([&] { give(REQUIRED(stream)->stream->report(), REQUIRED(report)); });
}

refocal_status refocal_pinned_create(refocal_context* context, int64_t bytes, refocal_pinned** pinned) {
  return create(pinned, [&] { return REQUIRED(context)->context.allocate_pinned(bytes); });
}

refocal_status refocal_job_take_pinned(refocal_job* job, int64_t bytes, refocal_pinned** pinned) {
  return guard([&] {
    *REQUIRED(pinned) = nullptr;
    Buffer memory = bytes > 0 ? REQUIRED(job)->job->take_pinned(bytes) : Buffer{};
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): guard catches it.
    if (memory.data() != nullptr) *pinned = new refocal_pinned{std::move(memory)};
  });
}

void* refocal_pinned_data(const refocal_pinned* pinned) { return pinned != nullptr ? pinned->memory.data() : nullptr; }

void refocal_pinned_destroy(refocal_pinned* pinned) { delete pinned; }

refocal_status refocal_job_check_output(const refocal_job* job, const refocal_array* output) {
  return guard([&] { REQUIRED(job)->job->check_output({*REQUIRED(output), REFOCAL_ROW_MAJOR, "the output"}); });
}

refocal_status refocal_arrays_overlap(const refocal_array* output, const refocal_array* input, int* overlap) {
  return guard([&] {
    const CallerArray written(*REQUIRED(output), REFOCAL_ROW_MAJOR, "the output");
    *REQUIRED(overlap) = written.overlaps({*REQUIRED(input), REFOCAL_ROW_MAJOR, "the input"}) ? 1 : 0;
  });
}

refocal_status refocal_decoder_create(const refocal_array* stored, const refocal_link* links, int link_count,
                                      refocal_lookup lookup, refocal_decoder** decoder) {
  return create(decoder, [&] {
    if (link_count < 1) throw InputError("a dataset has at least one link");
    const std::span<const refocal_link> all(REQUIRED(links), link_count);
    for (const refocal_link& link : all) REQUIRED(link.name);
    return std::make_unique<CallerDecoder>(*REQUIRED(stored), all, REQUIRED(lookup));
  });
}

refocal_status refocal_decoder_values(refocal_decoder* decoder, refocal_array* values, int* is_scaled) {
  return guard([&] {
    *REQUIRED(values) = REQUIRED(decoder)->decoder->values();
    *REQUIRED(is_scaled) = decoder->decoder->is_scaled() ? 1 : 0;
  });
}

void refocal_decoder_destroy(refocal_decoder* decoder) { delete decoder; }
