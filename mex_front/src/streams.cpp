#include "streams.hpp"

#include <chrono>

namespace refocal::mex {
namespace {

std::unique_ptr<OpenStream> latest_stream;

}  // namespace

double keep_stream(Stream stream, bool is_on_gpu) {
  // An object may outlive the gateway, so a number must not come again after that has been loaded anew.
  static auto last_number = static_cast<double>(
      std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch())
          .count());
  latest_stream =
      std::make_unique<OpenStream>(OpenStream{++last_number, std::move(stream), is_on_gpu, std::move(latest_stream)});
  return last_number;
}

OpenStream& find_stream(double number) {
  for (OpenStream* open = latest_stream.get(); open != nullptr; open = open->earlier.get()) {
    if (open->number == number) return *open;
  }
  throw Error(REFOCAL_BAD_INPUT, "this stream has been freed, as clearing the MEX files does");
}

void free_stream(double number) {
  std::unique_ptr<OpenStream>* link = &latest_stream;
  while (*link && (*link)->number != number) link = &(*link)->earlier;
  if (*link) *link = std::move((*link)->earlier);
}

void free_all_streams() { latest_stream.reset(); }

mxArray* pull_ready(OpenStream& open, double seconds, GpuArrays& gpu_arrays, std::string& state) {
  constexpr const char* kStates[] = {"ready", "working", "idle", "finished"};
  Stream& stream = open.stream;
  state = kStates[stream.wait(seconds)];
  const int outputs = stream.output_count();
  const int count = outputs + stream.reading_count();
  mxArray* const blocks = mxCreateCellMatrix(1, count);
  for (int index = 0; index < count; ++index) {
    StreamOutput output = stream.output(index);
    if (output.frames == 0 && output.axis < 0) continue;
    const bool is_on_gpu = open.is_on_gpu && index < outputs;
    mxSetCell(blocks, index, is_on_gpu ? gpu_arrays.create(output.array) : create_array(output.array));
    if (output.frames > 0) stream.pull(index, output.array);
  }
  return blocks;
}

}  // namespace refocal::mex
