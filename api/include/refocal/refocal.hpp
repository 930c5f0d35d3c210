// Owners and exceptions over the C interface. It is C++14, and no C++ type crosses into the library, so any compiler
// and standard library will do.
#ifndef REFOCAL_REFOCAL_HPP
#define REFOCAL_REFOCAL_HPP

#include <complex>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "refocal/refocal.h"

namespace refocal {
inline namespace v1 {

class Error : public std::runtime_error {
 public:
  Error(refocal_status status, const char* message) : std::runtime_error(message), status_(status) {}

  refocal_status status() const { return status_; }

 private:
  refocal_status status_;
};

namespace detail {

inline void check(refocal_status status) {
  if (status != REFOCAL_OK) throw Error(status, refocal_error_message());
}

/// Calls a function whose last argument receives its result.
template <class Result, class Function, class... Arguments>
Result fetch(Function function, Arguments... arguments) {
  Result result{};
  check(function(arguments..., &result));
  return result;
}

template <class Handle>
using Owner = std::unique_ptr<Handle, void (*)(Handle*)>;

template <class T>
struct Element {
  static_assert(std::is_arithmetic<T>::value && sizeof(T) <= 8, "Refocal has no such type");
  static constexpr int kWidth = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
  static constexpr int kInteger = (std::is_signed<T>::value ? REFOCAL_INT8 : REFOCAL_UINT8) + 2 * kWidth;
  static constexpr int kType = std::is_same<T, bool>::value ? 0
                               : std::is_integral<T>::value ? kInteger
                                                            : REFOCAL_FLOAT16 + kWidth - 1;
  static constexpr int kComplex = 0;
};

template <class T>
struct Element<std::complex<T>> : Element<T> {
  static constexpr int kComplex = 1;
};

}  // namespace detail

/// Describes numbers or std::complex values that the caller owns.
template <class T>
refocal_array view(const T* data, std::initializer_list<int64_t> shape, refocal_memory memory = REFOCAL_HOST) {
  if (shape.size() > REFOCAL_MOST_AXES) throw Error(REFOCAL_BAD_INPUT, "an array has too many axes");
  refocal_array array{};
  array.type = static_cast<refocal_type>(detail::Element<T>::kType);
  array.is_complex = detail::Element<T>::kComplex;
  for (const int64_t extent : shape) array.shape[array.rank++] = extent;
  array.memory = memory;
  array.data = const_cast<T*>(data);
  return array;
}

/// Each method is the C function of the same name.
class Pipeline {
 public:
  explicit Pipeline(refocal_order order = REFOCAL_ROW_MAJOR)
      : handle_(detail::fetch<refocal_pipeline*>(refocal_pipeline_create, order), refocal_pipeline_destroy) {}

  Pipeline& load(const std::string& file) { return then(refocal_pipeline_load(get(), file.c_str())); }
  Pipeline& parse(const std::string& toml) { return then(refocal_pipeline_parse(get(), toml.c_str())); }
  Pipeline& parse_as(const std::string& toml, const std::string& file) {
    return then(refocal_pipeline_parse_as(get(), toml.c_str(), file.c_str()));
  }
  Pipeline& set_folder(const std::string& folder) { return then(refocal_pipeline_set_folder(get(), folder.c_str())); }
  Pipeline& add_stage(const std::string& type) { return then(refocal_pipeline_add_stage(get(), type.c_str())); }

  Pipeline& set(const std::string& key, const std::string& text) {
    return then(refocal_pipeline_set_text(get(), key.c_str(), text.c_str()));
  }
  Pipeline& set(const std::string& key, const refocal_array& array) {
    return then(refocal_pipeline_set_array(get(), key.c_str(), &array));
  }
  Pipeline& set(const std::string& key, double number) { return set(key, view(&number, {})); }
  Pipeline& set(const std::string& key, std::initializer_list<double> list) {
    return set(key, view(list.begin(), {static_cast<int64_t>(list.size())}));
  }

  Pipeline& lend(const std::string& key, const refocal_array& array) {
    return then(refocal_pipeline_lend_array(get(), key.c_str(), &array));
  }

  Pipeline& set_body(const std::string& key, const Pipeline& body) {
    return then(refocal_pipeline_set_body(get(), key.c_str(), body.get()));
  }

  Pipeline& set_input(const std::string& name, const std::string& address) {
    return then(refocal_pipeline_set_input(get(), name.c_str(), address.c_str()));
  }
  Pipeline& lend_input(const std::string& name, const refocal_array& array) {
    return then(refocal_pipeline_lend_input(get(), name.c_str(), &array));
  }

  std::string text() const { return detail::fetch<const char*>(refocal_pipeline_text, get()); }

  void save(const std::string& file, const refocal_monitor* monitor = nullptr) const {
    detail::check(refocal_pipeline_save(get(), file.c_str(), monitor));
  }

  std::string run_file(const std::string& input, const std::string& output, bool force = false,
                       const refocal_monitor* monitor = nullptr) const {
    return detail::fetch<const char*>(refocal_pipeline_run_file, get(), input.c_str(), output.c_str(), force ? 1 : 0,
                                      monitor);
  }

  std::string resume_file(const std::string& input, const std::string& output, bool force = false,
                          const refocal_monitor* monitor = nullptr) const {
    return detail::fetch<const char*>(refocal_pipeline_resume_file, get(), input.c_str(), output.c_str(), force ? 1 : 0,
                                      monitor);
  }

  std::string plan(const refocal_array& input, const refocal_monitor* monitor = nullptr) const {
    return detail::fetch<const char*>(refocal_plan, get(), &input, monitor);
  }

  std::string tune(const refocal_array& input, double seconds = 10, const refocal_monitor* monitor = nullptr) const {
    return detail::fetch<const char*>(refocal_tune, get(), &input, seconds, monitor);
  }

  refocal_pipeline* get() const { return handle_.get(); }

 private:
  Pipeline& then(refocal_status status) {
    detail::check(status);
    return *this;
  }

  detail::Owner<refocal_pipeline> handle_;
};

/// An output's name, and its type and shape, to which the caller adds memory. The name is good as long as its job.
struct Output {
  const char* name;
  refocal_array array;
};

class Job {
 public:
  explicit Job(refocal_job* owned = nullptr) : handle_(owned, refocal_job_destroy) {}

  /// Its result is the dataset.
  static Job read(const std::string& dataset, refocal_order order = REFOCAL_ROW_MAJOR,
                  const refocal_monitor* monitor = nullptr) {
    return Job(detail::fetch<refocal_job*>(refocal_prepare_read, dataset.c_str(), order, monitor));
  }

  /// The type and shape for an output, to which the caller adds memory.
  refocal_array result() const { return detail::fetch<refocal_array>(refocal_job_result, handle_.get()); }

  int output_count() const {
    int count = 0;
    detail::fetch<int>(refocal_job_outputs, handle_.get(), &count);
    return count;
  }

  /// Whether any stage has `output = true`.
  bool has_named_outputs() const {
    int count = 0;
    return detail::fetch<int>(refocal_job_outputs, handle_.get(), &count) != 0;
  }

  /// Output 0 is the main result.
  Output output(int index) const {
    Output found{};
    detail::check(refocal_job_output(handle_.get(), index, &found.name, &found.array));
    return found;
  }

  /// False once a file that the pipeline names may have changed.
  bool is_current() const { return detail::fetch<int>(refocal_job_is_current, handle_.get()) != 0; }

  /// Returns the report, as JSON.
  std::string run(const refocal_array& input, const refocal_array& output, const refocal_monitor* monitor = nullptr) {
    return detail::fetch<const char*>(refocal_job_run, handle_.get(), &input, &output, monitor);
  }

  /// The main input is named "input". Returns the report, as JSON.
  std::string run_graph(const refocal_binding* inputs, int input_count, const refocal_binding* outputs,
                        int output_count, const refocal_monitor* monitor = nullptr) {
    return detail::fetch<const char*>(refocal_job_run_graph, handle_.get(), inputs, input_count, outputs, output_count,
                                      monitor);
  }
  std::string run_graph(std::initializer_list<refocal_binding> inputs, std::initializer_list<refocal_binding> outputs,
                        const refocal_monitor* monitor = nullptr) {
    return run_graph(inputs.begin(), static_cast<int>(inputs.size()), outputs.begin(), static_cast<int>(outputs.size()),
                     monitor);
  }

 private:
  detail::Owner<refocal_job> handle_;
};

/// What a stream's output had ready at the last wait. The caller adds memory to the array.
struct StreamOutput {
  const char* name;
  refocal_array array;
  int axis;
  int64_t frames;
};

/// Each method is the C function of the same name.
class Stream {
 public:
  explicit Stream(refocal_stream* owned = nullptr) : handle_(owned, refocal_stream_destroy) {}

  /// Returns how many of the block's frames the stream now has.
  int64_t push(const refocal_array& block, double seconds, int64_t taken = 0, void* cuda_stream = nullptr) {
    detail::check(refocal_stream_push(handle_.get(), &block, cuda_stream, seconds, &taken));
    return taken;
  }

  void close() { detail::check(refocal_stream_close(handle_.get())); }

  refocal_stream_state wait(double seconds) {
    return detail::fetch<refocal_stream_state>(refocal_stream_wait, handle_.get(), seconds);
  }

  int output_count() const {
    int count = 0;
    detail::fetch<int>(refocal_stream_outputs, handle_.get(), &count);
    return count;
  }

  int reading_count() const {
    int count = 0;
    return detail::fetch<int>(refocal_stream_outputs, handle_.get(), &count);
  }

  StreamOutput output(int index = 0) const {
    StreamOutput found{};
    detail::check(refocal_stream_output(handle_.get(), index, &found.name, &found.array, &found.axis, &found.frames));
    return found;
  }

  void pull(int index, const refocal_array& into, void* cuda_stream = nullptr) {
    detail::check(refocal_stream_pull(handle_.get(), index, &into, cuda_stream));
  }

  /// Pulls into no array.
  void drop(int index) { detail::check(refocal_stream_pull(handle_.get(), index, nullptr, nullptr)); }

  std::string report() const { return detail::fetch<const char*>(refocal_stream_report, handle_.get()); }

 private:
  detail::Owner<refocal_stream> handle_;
};

/// Memory for an array of the kind REFOCAL_PINNED. It may outlive its context.
class PinnedMemory {
 public:
  explicit PinnedMemory(refocal_pinned* handle) : handle_(handle, refocal_pinned_destroy) {}

  void* data() const { return refocal_pinned_data(handle_.get()); }

 private:
  detail::Owner<refocal_pinned> handle_;
};

class Context {
 public:
  Context() : handle_(detail::fetch<refocal_context*>(refocal_context_create), refocal_context_destroy) {
    if (refocal_api_version() < REFOCAL_API_VERSION) throw Error(REFOCAL_FAILED, "librefocal is older than its header");
  }

  Job prepare(const Pipeline& pipeline, const refocal_array& input, const refocal_monitor* monitor = nullptr) {
    return Job(detail::fetch<refocal_job*>(refocal_prepare, handle_.get(), pipeline.get(), &input, monitor));
  }

  Stream open(const Pipeline& pipeline, const refocal_array& frame, const refocal_monitor* monitor = nullptr) {
    return Stream(detail::fetch<refocal_stream*>(refocal_stream_open, handle_.get(), pipeline.get(), &frame, monitor));
  }

  PinnedMemory allocate_pinned(int64_t bytes) {
    return PinnedMemory(detail::fetch<refocal_pinned*>(refocal_pinned_create, handle_.get(), bytes));
  }

 private:
  detail::Owner<refocal_context> handle_;
};

/// The TOML of a pipeline file or a result.
inline std::string read_pipeline(const std::string& file) {
  return detail::fetch<const char*>(refocal_read_pipeline, file.c_str());
}

/// Both return JSON.
inline std::string devices() { return detail::fetch<const char*>(refocal_devices); }
inline std::string doctor() { return detail::fetch<const char*>(refocal_doctor); }

}  // namespace v1
}  // namespace refocal

#endif
