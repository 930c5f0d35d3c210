// Runs job.toml on frames.npy, and writes the bare result to focused.raw. The library has the command read the frames.

#include <refocal/refocal.hpp>

#include <fstream>
#include <functional>
#include <numeric>
#include <vector>

namespace {

template <class T>
refocal_array run(refocal::Job job, const refocal_array& input, std::vector<T>& values) {
  refocal_array result = job.result();
  values.resize(std::accumulate(result.shape, result.shape + result.rank, int64_t{1}, std::multiplies<>()));
  result.data = values.data();
  job.run(input, result);
  return result;
}

}  // namespace

int main() {
  std::vector<float> frames;
  const refocal_array input = run(refocal::Job::read("frames.npy"), {}, frames);
  std::vector<std::complex<float>> fields;
  run(refocal::Context().prepare(refocal::Pipeline().load("job.toml"), input), input, fields);

  std::ofstream file("focused.raw", std::ios::binary);
  file.write(reinterpret_cast<const char*>(fields.data()),
             static_cast<std::streamsize>(fields.size() * sizeof fields[0]));
  return file.flush() ? 0 : 1;
}
