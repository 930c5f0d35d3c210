/* librefocal's C interface. docs/library.md has an example.
 *
 * Later versions only add functions and enumerators: the structures and the meaning of what is here stay as they are.
 * Text is UTF-8. Text that the library returns is valid until the same thread's next call.
 *
 * A usual program builds a pipeline, prepares a job from it for one shape of input, and runs that job on its arrays.
 * "Host" memory is ordinary RAM, and a "device" is a GPU. An "address" names an array in a file, as in
 * "scan.h5:/traces". A "further input" is an array that the stages use besides the main one, such as dark frames. To
 * "lend" an array is to pass it without a copy, so that the caller must keep it alive. */
#ifndef REFOCAL_REFOCAL_H
#define REFOCAL_REFOCAL_H

#include <stdint.h>

#define REFOCAL_API_VERSION 6
#define REFOCAL_MOST_AXES 32

#if defined(REFOCAL_BUILDING_DLL)
#define REFOCAL_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define REFOCAL_API __attribute__((visibility("default")))
#else
#define REFOCAL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(performance-enum-size): C cannot choose one. */

typedef enum refocal_status {
  REFOCAL_OK = 0,
  REFOCAL_FAILED = 1,    /* The machine failed while running: a disk, a GPU, an allocation. */
  REFOCAL_BAD_INPUT = 2, /* A wrong call, pipeline or array. Nothing was written. */
  REFOCAL_CANCELLED = 3
} refocal_status;

typedef enum refocal_type {
  REFOCAL_LOGICAL, /* One byte. */
  REFOCAL_INT8,
  REFOCAL_UINT8,
  REFOCAL_INT16,
  REFOCAL_UINT16,
  REFOCAL_INT32,
  REFOCAL_UINT32,
  REFOCAL_INT64,
  REFOCAL_UINT64,
  REFOCAL_FLOAT16,
  REFOCAL_FLOAT32,
  REFOCAL_FLOAT64
} refocal_type;

typedef enum refocal_memory {
  REFOCAL_HOST,
  REFOCAL_PINNED,   /* Page-locked by CUDA, so that the GPU copies it directly. */
  REFOCAL_DEVICE,   /* In a GPU's primary context. A run first waits for all work on that GPU. */
  REFOCAL_CALLBACK, /* Not in memory: `transfer` supplies or takes each part. */
  REFOCAL_HEAP      /* On the host, and not a mapped file, so that the check for overlapping arrays is quicker. */
} refocal_memory;

/* How a pipeline's caller sees arrays. The bytes are the same either way, and pipeline files are always row-major. */
typedef enum refocal_order {
  REFOCAL_ROW_MAJOR,
  /* As MATLAB. Shapes and per-axis lists start with the fastest axis, axes and index() count from 1, and an array has
   * as many further axes of length 1 as the pipeline needs. */
  REFOCAL_COLUMN_MAJOR
} refocal_order;

/* Where a refocal_lookup is to look. */
typedef enum refocal_place {
  REFOCAL_DATASET_ATTRIBUTE,
  REFOCAL_GROUP_ATTRIBUTE,
  REFOCAL_FILE_ATTRIBUTE,
  REFOCAL_SIBLING,    /* Another dataset in the group. One of over 65536 elements need not be read. */
  REFOCAL_FILL_VALUE, /* Of elements that were never written. It has no name. */
  REFOCAL_DIMENSIONS  /* Their lengths, if it is shorter than an unlimited one that it shares. It has no name. */
} refocal_place;

typedef enum refocal_stream_state {
  REFOCAL_STREAM_READY,   /* There are results to pull. */
  REFOCAL_STREAM_WORKING, /* The time is up, and work goes on. */
  REFOCAL_STREAM_IDLE,    /* Nothing comes until more frames do, or the stream is closed. */
  REFOCAL_STREAM_FINISHED /* It has been closed, and all results have been pulled. */
} refocal_stream_state;

/* NOLINTEND(performance-enum-size) */

/* Fills `part` for an input, or takes it for an output. It is a dense, interleaved box of the array, at `first` with
 * the shape `count`. Calls come one at a time, on any thread. Any result but 0 fails the run. */
typedef int (*refocal_transfer)(void* user, const int64_t* first, const int64_t* count, void* part);

/* A dense array that the caller owns. Start from all zeros. */
typedef struct refocal_array {
  refocal_type type;
  int is_complex;
  int rank;
  int64_t shape[REFOCAL_MOST_AXES];
  refocal_memory memory;
  void* data;      /* An input's is only read. For REFOCAL_CALLBACK, it is passed as `user`. */
  void* imaginary; /* For a complex array on the host whose parts lie apart; null if they are interleaved. */
  refocal_transfer transfer;
} refocal_array;

/* One of a run's inputs or outputs, with its name. From version 5. */
typedef struct refocal_binding {
  const char* name;
  const refocal_array* array;
} refocal_binding;

/* Any of the callbacks may be null, and so may the monitor. They run on the calling thread, and must not call Refocal.
 */
typedef struct refocal_monitor {
  void* user;
  void (*progress)(void* user, int64_t done, int64_t total);
  /* It is called often. Any result but 0 ends the call with REFOCAL_CANCELLED. */
  int (*cancel)(void* user);
  /* `topic` is "cpu" (no GPU is usable; once for each context), "pipeline" or "data". */
  void (*warn)(void* user, const char* topic, const char* message);
} refocal_monitor;

/* Limits how often a costly `cancel` is called, such as one that takes an interpreter's lock. Set the monitor's
 * `cancel` to refocal_paced_cancel, and its `user` to this. From version 3. */
typedef struct refocal_pace {
  void* user;
  int (*cancel)(void* user);
  double seconds; /* Before the first call, and between calls. */
  double due;     /* Start from 0. */
} refocal_pace;

/* Returns 1 if an HDF5 file has something of this name there, 0 if not, and -1 to fail the call. It then sets `text`,
 * with commas between several strings, or `numbers`, or neither for any other content. Those must last until the next
 * lookup. */
typedef int (*refocal_lookup)(void* user, refocal_place place, const char* name, const char** text,
                              refocal_array* numbers);

/* A dataset's name within a group, and the `user` of the lookups that concern that group. */
typedef struct refocal_link {
  const char* name;
  void* user;
} refocal_link;

/* Turns an HDF5 dataset's stored numbers into the values that the command would read. */
typedef struct refocal_decoder refocal_decoder;
/* Keeps streams, buffers, plans and the arrays of files between jobs. Threads may share one, and then take turns on
 * each device. */
typedef struct refocal_context refocal_context;
/* Stages and engine settings. It is cheap to build, and holds nothing on a device. */
typedef struct refocal_pipeline refocal_pipeline;
/* A pipeline that is ready for inputs of one shape and type. It may outlive its pipeline and its context. */
typedef struct refocal_job refocal_job;
/* A pipeline that takes frames as they come. It may outlive its pipeline and its context. One thread may push and close
 * while another waits and pulls. */
typedef struct refocal_stream refocal_stream;
/* Owns memory for an array of the kind REFOCAL_PINNED. It may outlive its context and its job. */
typedef struct refocal_pinned refocal_pinned;

/* The library's REFOCAL_API_VERSION, which must be at least the caller's. */
REFOCAL_API int refocal_api_version(void);
/* Refocal's release, such as "1.2.3". From version 3. */
REFOCAL_API const char* refocal_version(void);
/* Why this thread's last call failed. */
REFOCAL_API const char* refocal_error_message(void);

REFOCAL_API int refocal_paced_cancel(void* pace);

/* A JSON list with each GPU's name, compute capability, memory and launch limits. */
REFOCAL_API refocal_status refocal_devices(const char** json);
/* A JSON list of { subject, finding, remedy }, after a short job on each device. */
REFOCAL_API refocal_status refocal_doctor(const char** json);

REFOCAL_API refocal_status refocal_context_create(refocal_context** context);
REFOCAL_API void refocal_context_destroy(refocal_context* context);

REFOCAL_API refocal_status refocal_pipeline_create(refocal_order order, refocal_pipeline** pipeline);
REFOCAL_API void refocal_pipeline_destroy(refocal_pipeline* pipeline);

/* Both append the stages of a pipeline file, and adopt its [engine] settings. */
REFOCAL_API refocal_status refocal_pipeline_load(refocal_pipeline* pipeline, const char* file);
REFOCAL_API refocal_status refocal_pipeline_parse(refocal_pipeline* pipeline, const char* toml);

/* These are the two halves of refocal_pipeline_load, for a caller that keeps the text. The first gives the TOML of a
 * pipeline file or a result. The second appends it, with messages that name the lines of `file`, and with relative
 * paths that start beside it. `file` starts in the folder that has been set, and may be "". From version 5. */
REFOCAL_API refocal_status refocal_read_pipeline(const char* file, const char** toml);
REFOCAL_API refocal_status refocal_pipeline_parse_as(refocal_pipeline* pipeline, const char* toml, const char* file);

/* Relative paths in the options that follow start in this folder. Otherwise, and after "", they start in the one that
 * is current when the pipeline is used. */
REFOCAL_API refocal_status refocal_pipeline_set_folder(refocal_pipeline* pipeline, const char* folder);

REFOCAL_API refocal_status refocal_pipeline_add_stage(refocal_pipeline* pipeline, const char* type);

/* Both set an option of the stage just added, or else an engine setting. Case and underscores in `key` do not matter. A
 * dot goes into a table, as in "kernel.gaussian", "inputs.b" or "engine.streams", or into a list that holds an address,
 * as in "band.0". Numbers and flags are arrays too. Every stage also takes "name", "input" and "output". The pipeline
 * copies the array, of any size, into the host's memory. */
REFOCAL_API refocal_status refocal_pipeline_set_text(refocal_pipeline* pipeline, const char* key, const char* text);
REFOCAL_API refocal_status refocal_pipeline_set_array(refocal_pipeline* pipeline, const char* key,
                                                      const refocal_array* array);
/* The same without a copy, for an array that is large or that is to stay on its GPU. It must last as long as the
 * pipeline and its jobs. After a change to it, prepare again. From version 4. */
REFOCAL_API refocal_status refocal_pipeline_lend_array(refocal_pipeline* pipeline, const char* key,
                                                       const refocal_array* array);

/* Sets an option that takes stages, such as repeat's "body", to a copy of `body`. Arrays that were lent to the body
 * stay lent. Its engine settings and further inputs become this pipeline's. From version 5. */
REFOCAL_API refocal_status refocal_pipeline_set_body(refocal_pipeline* pipeline, const char* key,
                                                     const refocal_pipeline* body);

/* Both add a further input, or replace the one of this name: a "file[:/dataset]", or an array that is lent. If every
 * run replaces that array, it need only last until the job has been prepared. From version 5. */
REFOCAL_API refocal_status refocal_pipeline_set_input(refocal_pipeline* pipeline, const char* name,
                                                      const char* address);
REFOCAL_API refocal_status refocal_pipeline_lend_input(refocal_pipeline* pipeline, const char* name,
                                                       const refocal_array* array);

/* Checks what can be checked without an input, and gives the pipeline as TOML, without the values of large arrays. */
REFOCAL_API refocal_status refocal_pipeline_text(const refocal_pipeline* pipeline, const char** toml);
/* Writes or replaces a pipeline file. Each large or complex array goes into an HDF5 file beside it. */
REFOCAL_API refocal_status refocal_pipeline_save(const refocal_pipeline* pipeline, const char* file,
                                                 const refocal_monitor* monitor);
/* Processes one "file[:/dataset]" into another, by starting the refocal command. `report` may be null; it gets the
 * command's JSON. */
REFOCAL_API refocal_status refocal_pipeline_run_file(const refocal_pipeline* pipeline, const char* input,
                                                     const char* output, int force, const refocal_monitor* monitor,
                                                     const char** report);
/* The same, but it continues an unfinished run to that output, if there is one. From version 2. */
REFOCAL_API refocal_status refocal_pipeline_resume_file(const refocal_pipeline* pipeline, const char* input,
                                                        const char* output, int force, const refocal_monitor* monitor,
                                                        const char** report);

/* Makes a job for inputs of this type and shape, or reuses one that the context has kept. It does not read the input's
 * values. */
REFOCAL_API refocal_status refocal_prepare(refocal_context* context, const refocal_pipeline* pipeline,
                                           const refocal_array* input, const refocal_monitor* monitor,
                                           refocal_job** job);
/* Checks a row-major job without setting it up. `report` gets a JSON object, as from "refocal plan --json". From
 * version 3. */
REFOCAL_API refocal_status refocal_plan(const refocal_pipeline* pipeline, const refocal_array* input,
                                        const refocal_monitor* monitor, const char** report);
/* Times parts of the job under other streams, chunk sizes and threads, for about `seconds`. `report` gets a JSON
 * object, as from "refocal tune --json". From version 2. */
REFOCAL_API refocal_status refocal_tune(const refocal_pipeline* pipeline, const refocal_array* input, double seconds,
                                        const refocal_monitor* monitor, const char** report);
/* Makes a job that reads a "file[:/dataset]" in its stored type. It takes no input, and runs once. */
REFOCAL_API refocal_status refocal_prepare_read(const char* dataset, refocal_order order,
                                                const refocal_monitor* monitor, refocal_job** job);
REFOCAL_API void refocal_job_destroy(refocal_job* job);

/* Gives the main result's type and shape, with all else zero. */
REFOCAL_API refocal_status refocal_job_result(const refocal_job* job, refocal_array* result);
/* Gives the number of outputs, and whether any stage has `output = true`. From version 5. */
REFOCAL_API refocal_status refocal_job_outputs(const refocal_job* job, int* count, int* are_named);
/* Gives an output's name, which is valid as long as the job, and its type and shape. Output 0 is the main result, whose
 * name is "data" if its stage has none. From version 5. */
REFOCAL_API refocal_status refocal_job_output(const refocal_job* job, int index, const char** name,
                                              refocal_array* output);
/* Gives 0 once a file that the pipeline names may have changed. From version 4. */
REFOCAL_API refocal_status refocal_job_is_current(const refocal_job* job, int* is_current);
/* Runs a job that has one output, which must have the result's type and shape and must not overlap an input. `report`
 * may be null; it gets a JSON object. */
REFOCAL_API refocal_status refocal_job_run(refocal_job* job, const refocal_array* input, const refocal_array* output,
                                           const refocal_monitor* monitor, const char** report);
/* Runs any job. `inputs` has the main one, as "input", and any further inputs that this run replaces by others of the
 * same type and shape. `outputs` has every output. From version 5. */
REFOCAL_API refocal_status refocal_job_run_graph(refocal_job* job, const refocal_binding* inputs, int input_count,
                                                 const refocal_binding* outputs, int output_count,
                                                 const refocal_monitor* monitor, const char** report);

/* The functions of streams are from version 6. docs/streams.md has an example. `cuda_stream` is the cudaStream_t on
 * which the caller works on an array that is on a GPU, or null for the default one. The call waits for that stream
 * alone. */

/* Sets up for frames of this type and shape, and reads the pipeline's further inputs and arrays for the last time. The
 * frame's values are not read. If it is on a GPU, the stream keeps its frames and results there. */
REFOCAL_API refocal_status refocal_stream_open(refocal_context* context, const refocal_pipeline* pipeline,
                                               const refocal_array* frame, const refocal_monitor* monitor,
                                               refocal_stream** stream);
/* Drops all that has not been pulled. No other call may be using the stream. */
REFOCAL_API void refocal_stream_destroy(refocal_stream* stream);
/* Copies in a block, whose slowest axis counts any number of frames. `taken` says how many of those the stream has
 * already, so start from 0. It stays short of all if the stream has been full for `seconds`, or is full of results that
 * this thread must pull. Then call again, or leave the rest out. A block that is refused changes nothing. */
REFOCAL_API refocal_status refocal_stream_push(refocal_stream* stream, const refocal_array* block, void* cuda_stream,
                                               double seconds, int64_t* taken);
/* Says that no more frames come, which brings the last results. */
REFOCAL_API refocal_status refocal_stream_close(refocal_stream* stream);
/* Waits for results, for `seconds` at most, but never for frames that this thread must push. After a failure it still
 * gives the results from before that, and then fails. */
REFOCAL_API refocal_status refocal_stream_wait(refocal_stream* stream, double seconds, refocal_stream_state* state);
/* Counts the outputs, which come first as for a job, and the measurements, such as a distance that autofocus found.
 * All of both must be pulled, or the stream stops when it is full. */
REFOCAL_API refocal_status refocal_stream_outputs(const refocal_stream* stream, int* output_count, int* reading_count);
/* Gives an output's name, the type and shape of what the last wait found ready, the axis along which it grows, and its
 * frames along that. An output that comes once and whole has the axis -1, and 1 frame when it is there. */
REFOCAL_API refocal_status refocal_stream_output(const refocal_stream* stream, int index, const char** name,
                                                 refocal_array* ready, int* axis, int64_t* frames);
/* Moves an output's next frames into an array, which may have fewer than are ready. A null array drops all of those. */
REFOCAL_API refocal_status refocal_stream_pull(refocal_stream* stream, int index, const refocal_array* into,
                                               void* cuda_stream);
/* Gives a JSON object as a run does. An axis that grows has its first two coordinates, and the others follow evenly.
 * The warnings about the data are there once the stream is finished. */
REFOCAL_API refocal_status refocal_stream_report(const refocal_stream* stream, const char** report);

/* Allocates pinned memory, which a GPU copies directly. It is ordinary if there is no GPU. From version 5. */
REFOCAL_API refocal_status refocal_pinned_create(refocal_context* context, int64_t bytes, refocal_pinned** pinned);
/* The same for a result of this job, from a pool that keeps what is destroyed until the context and its jobs are. The
 * pool has at most a quarter of the host's free memory, and stays under the job's `host_memory`. `pinned` gets null if
 * it is full, or if the job runs on the CPU. From version 5. */
REFOCAL_API refocal_status refocal_job_take_pinned(refocal_job* job, int64_t bytes, refocal_pinned** pinned);
REFOCAL_API void* refocal_pinned_data(const refocal_pinned* pinned);
REFOCAL_API void refocal_pinned_destroy(refocal_pinned* pinned);

/* Whether writing the output could change the input, also through a second mapping of a file. A run checks this itself,
 * but cannot see behind a callback. From version 4. */
REFOCAL_API refocal_status refocal_arrays_overlap(const refocal_array* output, const refocal_array* input,
                                                  int* overlap);
/* Fails if the output is a mapping of a file that the job reads. Call it too for memory behind a callback.
 * From version 5. */
REFOCAL_API refocal_status refocal_job_check_output(const refocal_job* job, const refocal_array* output);

/* For a caller that reads a dataset with its own HDF5. `stored` is row-major, and must last as long as the decoder.
 * The first link is the one that was named, and those that it leads through follow. If none of these is in an NXdata
 * group, the dataset's other hard links follow too. `lookup` is used only during this call. From version 5. */
REFOCAL_API refocal_status refocal_decoder_create(const refocal_array* stored, const refocal_link* links,
                                                  int link_count, refocal_lookup lookup, refocal_decoder** decoder);
/* Gives an input that has the values, and is valid as long as the decoder, and whether it scales the stored numbers. */
REFOCAL_API refocal_status refocal_decoder_values(refocal_decoder* decoder, refocal_array* values, int* is_scaled);
REFOCAL_API void refocal_decoder_destroy(refocal_decoder* decoder);

#ifdef __cplusplus
}
#endif

#endif
